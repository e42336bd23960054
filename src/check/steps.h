/*
 * steps.h
 *		What each node of a finished plan returns, and what it risks.
 *
 * Rows are described by a set of facts: the tables that they come from, and the
 * conditions that they have passed.  More facts mean fewer rows.  Whatever is
 * not a plain join or condition becomes a single fact, which only the same
 * operation on the same input has.
 */
#ifndef SJ_CHECK_STEPS_H
#define SJ_CHECK_STEPS_H

#include "utils/hsearch.h"

#include "check/terms.h"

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
	int callers; /* of the top of a subplan */
} SjStep;

/* Gives each print a small number, to be kept in a Bitmapset. */
typedef HTAB SjNumbering;

extern SjNumbering *sj_new_numbering(void);
extern Bitmapset *sj_with_fact(SjNumbering *numbering, const Bitmapset *facts,
							   SjPrint fact);
extern SjPrint sj_mix_facts(SjPrint print, const Bitmapset *facts);

/* The main plan, and then each CTE that writes: those run come what may. */
extern List *sj_steps_of(const PlannedStmt *stmt, SjNumbering *numbering,
						 List **fixed_values);

#endif /* SJ_CHECK_STEPS_H */
