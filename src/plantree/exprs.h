/*
 * exprs.h
 *		What the expressions of a finished plan refer to.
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

/* What has been found out about a node and all below it, during planning. */
typedef struct SjNodeFacts
{
	const Plan *plan;
	bool params_known;
	Bitmapset *params;
	bool calls_known;
	int calls; /* see plantree/keeping.c */
	bool can_fail_known;
	bool can_fail;
} SjNodeFacts;

extern SjNodeFacts *sj_node_facts(const PlannedStmt *stmt, const Plan *plan);

extern List *sj_source_expressions(Plan *plan);
extern List *sj_input_expressions(Plan *plan);
extern List *sj_pruning_steps(const PlannedStmt *stmt, Plan *plan);
extern List *sj_special_expressions(const PlannedStmt *stmt, Plan *plan);
extern List *sj_plan_expressions(const PlannedStmt *stmt, Plan *plan);

extern Bitmapset *sj_params_below(const PlannedStmt *stmt, Plan *plan);
extern Bitmapset *sj_params_in(const PlannedStmt *stmt, Node *expr);
extern bool sj_params_are_announced(const PlannedStmt *stmt,
									const Bitmapset *params);

extern List *sj_subplans_in(Node *expr);
extern List *sj_initplans_read(const PlannedStmt *stmt, Node *expr);
extern Bitmapset *sj_columns_in(Node *expr, int varno);
extern bool sj_columns_read(Plan *parent, const Plan *child,
							Bitmapset **columns);

static inline Plan *
sj_subplan_tree(const PlannedStmt *stmt, int plan_id)
{
	Assert(stmt->subplans != NIL);
	return list_nth(stmt->subplans, plan_id - 1);
}

#endif /* SJ_PLANTREE_EXPRS_H */
