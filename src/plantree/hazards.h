/*
 * hazards.h
 *		What makes it unsafe to skip rows in part of a finished plan.
 */
#ifndef SJ_PLANTREE_HAZARDS_H
#define SJ_PLANTREE_HAZARDS_H

#include "nodes/plannodes.h"

/* The answers so far.  Begin with only the statement set. */
typedef struct SjHazards
{
	PlannedStmt *stmt;
	struct SjNodeHazards **nodes; /* by plan_node_id */
	int nnodes;
	struct SjReaders *readers; /* of each subplan, once asked for */
} SjHazards;

extern bool sj_plan_has_effects(SjHazards *hazards, Plan *plan);

extern bool sj_expr_can_fail(const SjHazards *hazards, Node *expr);
extern bool sj_plan_node_can_fail(SjHazards *hazards, Plan *plan);
extern bool sj_plan_node_picks(SjHazards *hazards, Plan *plan);

extern bool sj_may_hide_input_rows(SjHazards *hazards, Plan *plan);

#endif /* SJ_PLANTREE_HAZARDS_H */
