/*
 * sites.h
 *		Where a plan node evaluates something that is at risk.
 */
#ifndef SJ_CHECK_SITES_H
#define SJ_CHECK_SITES_H

#include "check/facts.h"

/* Where a node evaluates something that can fail or has a side effect. */
typedef struct SjSite
{
	SjTerm *term;
	bool has_effects;
	Bitmapset *facts; /* of the rows that it meets */
	Bitmapset *later; /* the node's conditions that those have yet to pass */

	/*
	 * A semi join leaves a row at its first match.  Which pairs it has met by
	 * then depends on their order, but some pairs are met in any order.
	 */
	SjPrint in_its_order; /* zero if all rows are met */
	SjPrint in_any_order;
} SjSite;

/* A node of a finished plan. */
typedef struct SjStep
{
	Plan *plan;
	List *inputs; /* SjStep */
	SjRow *columns;
	Bitmapset *facts;
	Bitmapset
		*usable; /* further facts of the rows that a join above can match */
	Bitmapset *conditions; /* by which it drops rows, as loose prints */
	Bitmapset *choices;	   /* nodes at or below it that pick among rows */
	SjPrint source; /* the node's own settings, such as a LIMIT's count */
	SjPrint shape;	/* equal shapes give the same rows in one order */

	List *sites;
	bool is_risky; /* it has a site, or an input has */
	bool has_effects;
	bool has_choices; /* known even without a numbering */
	int callers;	  /* of the top of a subplan */
} SjStep;

/* One step, while it is being described. */
typedef struct SjVisit
{
	SjStep *step;
	struct Walk *walk;
	SjNames names;
	SjNumbering *numbering;
	SjNumbering *scans;	   /* how many have had each table and alias */
	bool may_have_effects; /* anything in the statement */
	List *tests;		   /* SjSite of each condition so far, risky or not */
} SjVisit;

extern SjSite *sj_add_site(SjStep *step, SjTerm *term, bool has_effects);
extern SjSite *sj_add_expression(SjVisit *visit, SjStep *step, Node *expr);
extern void sj_add_conditions(SjVisit *visit, List *conditions);
extern void sj_note_later_conditions(SjVisit *visit);
extern void sj_add_comparison(SjStep *input, SjTerm *key, Oid opno, Oid type,
							  Oid collation);
extern void sj_add_sort_keys(SjStep *step);
extern void sj_add_write(SjStep *step);
extern Bitmapset *sj_add_source(SjVisit *visit);

#endif /* SJ_CHECK_SITES_H */
