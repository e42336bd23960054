/*
 * match.h
 *		Making a lookup of a scan's quals and output.
 */
#ifndef SJ_LOOKUP_PLAN_MATCH_H
#define SJ_LOOKUP_PLAN_MATCH_H

#include "lookup/plan/site.h"

typedef struct SjScanMatch
{
	const SjLookupSite *site;
	const PlannedStmt *stmt;
	Plan *scan;		  /* or an Append of scans */
	List *tlist;	  /* its output, computed from the rows that are kept */
	bool hidden;	  /* it reads rows that a policy or a barrier view hides */
	bool keeps_order; /* no further qual may go ahead of those before it */
	SjLookupSpec spec;
	SjVerdict keyless; /* why there is no key, if there is none */
} SjScanMatch;

extern SjScanMatch sj_start_match(const SjLookupSite *site, SjLookupKind kind);
extern bool sj_varies(const SjScanMatch *match, Node *expr);
extern bool sj_reads_row(Node *expr);
extern Node *sj_expand_vars(Node *node, List *tlist);
extern bool sj_find_row_side(const SjScanMatch *match, const OpExpr *comparison,
							 SjSideId *row_side);
extern void sj_add_key(SjScanMatch *match, const OpExpr *comparison,
					   SjNullPolicy nulls, bool may_meet_all_rows);
extern bool sj_add_qual(SjScanMatch *match, Node *qual, bool reached,
						bool harmless);
extern List *sj_output_needed(const SjScanMatch *match);
extern void sj_choose_columns(SjScanMatch *match, List *tested, List *output);

#endif /* SJ_LOOKUP_PLAN_MATCH_H */
