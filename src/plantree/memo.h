/*
 * memo.h
 *		What has been found out about a finished plan, while planning lasts.
 *
 * Each join above a node asks about it again, which would take quadratic time
 * if the answers were not remembered.
 */
#ifndef SJ_PLANTREE_MEMO_H
#define SJ_PLANTREE_MEMO_H

#include "nodes/plannodes.h"

typedef enum SjAnswer
{
	SJ_UNASKED,
	SJ_NO,
	SJ_YES
} SjAnswer;

/* Each field belongs to the file named. */
typedef struct SjNodeMemo
{
	const Plan *plan;

	/* params.c */
	bool params_known;
	Bitmapset *params;

	/* hazards.c */
	bool hazards_known;
	int hazards;
	SjAnswer node_can_fail;
	SjAnswer tree_can_fail;

	/* node_traits.c */
	SjAnswer picks;

	/* hidden_rows.c */
	bool barrier_known;
	const void *barrier;

	/* filter/plan/order.c, for the top of a subplan */
	bool order_is_free;
	bool needs_all_rows;
} SjNodeMemo;

typedef struct SjPlanMemo
{
	const PlannedStmt *stmt;
	SjNodeMemo **nodes; /* by plan_node_id */
	int node_slots;
	int next_node_id;			 /* zero until one is needed */
	struct SjPlanParams *params; /* params.c */
	List *visits;				 /* visits.c */
	SjAnswer hides_rows;		 /* hidden_rows.c */
} SjPlanMemo;

extern SjPlanMemo *sj_plan_memo(const PlannedStmt *stmt);
extern SjNodeMemo *sj_node_memo(const PlannedStmt *stmt, const Plan *plan);
extern int sj_new_node_id(PlannedStmt *stmt);

#endif /* SJ_PLANTREE_MEMO_H */
