/*
 * exprs.h
 *		The expressions of a plan node, and the columns and SubPlans in them.
 */
#ifndef SJ_PLANTREE_EXPRS_H
#define SJ_PLANTREE_EXPRS_H

#include "access/sysattr.h"
#include "nodes/plannodes.h"

/* A set of columns holds their numbers, offset so that none is negative. */
#define SJ_COLUMN_BIT(number) ((number) -FirstLowInvalidHeapAttributeNumber)
#define SJ_BIT_COLUMN(bit) ((bit) + FirstLowInvalidHeapAttributeNumber)

/* Stands for the varno of whatever a scan reads. */
#define SJ_ANY_VARNO 0

extern List *sj_source_expressions(Plan *plan);
extern List *sj_input_expressions(Plan *plan);
extern List *sj_pruning_steps(const PlannedStmt *stmt, Plan *plan);
extern List *sj_special_expressions(const PlannedStmt *stmt, Plan *plan);
extern List *sj_plan_expressions(const PlannedStmt *stmt, Plan *plan);

extern List *sj_subplans_in(const void *expr);
extern Bitmapset *sj_columns_in(const void *expr, int varno);
extern bool sj_columns_read(Plan *parent, const Plan *child,
							Bitmapset **columns);

static inline Plan *
sj_subplan_tree(const PlannedStmt *stmt, int plan_id)
{
	Assert(stmt->subplans != NIL);
	return list_nth(stmt->subplans, plan_id - 1);
}

#endif /* SJ_PLANTREE_EXPRS_H */
