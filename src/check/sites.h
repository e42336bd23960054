/*
 * sites.h
 *		Notes where a plan node evaluates something that can fail or has
 * effects.
 */
#ifndef SJ_CHECK_SITES_H
#define SJ_CHECK_SITES_H

#include "check/facts.h"

/* A term that a node evaluates, and that can fail or has a side effect. */
typedef struct SjSite
{
	SjTerm *term;
	bool has_effects;
	Bitmapset *facts; /* of the rows that it is evaluated for */
	Bitmapset *ahead; /* the node's quals after it, and the picks below it */

	/*
	 * For the joinqual of a join that leaves a row at its first match; else
	 * zero.  Which pairs it has tested by then depends on the inputs' order,
	 * but some pairs are tested in any order.
	 */
	SjFingerprint in_its_order;
	SjFingerprint in_any_order;
} SjSite;

/* The description of one node of a finished plan. */
typedef struct SjCheckNode
{
	Plan *plan;
	List *inputs;	  /* SjCheckNode */
	List *columns;	  /* SjTerm for each entry of the target list */
	Bitmapset *facts; /* of its rows */
	Bitmapset
		*key_facts;	  /* the join above can match only rows with these too */
	Bitmapset *quals; /* whatever it drops rows by, a LIMIT included */
	Bitmapset *picks; /* in it, its inputs and the subplans that they call */
	SjFingerprint operation; /* such as its sort columns or its LIMIT count */
	SjFingerprint shape;	 /* equal shapes give the same rows in one order */

	List *sites;
	bool is_risky;	  /* it or an input has a site */
	bool has_effects; /* one of those has a side effect */
	bool has_picks;	  /* known even without a numbering */
	int callers;	  /* of the top node of a subplan */
} SjCheckNode;

/* The state of describing one node. */
typedef struct SjCheckVisit
{
	SjTermScope scope; /* first, so that its link_call can get at the rest */
	SjCheckNode *node;
	List *qual_sites; /* SjSite of each qual so far, risky or not */

	/* The same for all nodes of the plan. */
	SjFingerprints *numbering;
	SjFingerprints *scans;	/* counts the scans of each table and alias */
	bool may_have_effects;	/* anything in the statement */
	SjCheckNode *start;		/* has the sites of ExecutorStart */
	SjCheckNode **subplans; /* by plan_id, once they have been visited */
} SjCheckVisit;

extern SjSite *sj_add_site(SjCheckNode *node, SjTerm *term, bool has_effects);
extern SjSite *sj_add_expression(SjCheckVisit *visit, SjCheckNode *node,
								 Node *expr);
extern void sj_add_quals(SjCheckVisit *visit, List *quals);
extern void sj_note_quals_ahead(SjCheckVisit *visit);
extern void sj_add_comparison(SjCheckNode *input, SjTerm *key, Oid opno,
							  Oid type, Oid collation);
extern void sj_add_sort_columns(SjCheckNode *node);
extern void sj_add_write(SjCheckNode *node);
extern Bitmapset *sj_add_special_site(SjCheckVisit *visit);

#endif /* SJ_CHECK_SITES_H */
