/*
 * recheck.c
 *		Rechecking a concurrently updated row as the query was written.
 *
 * To recheck a row, EvalPlanQual runs a second copy of the plan in which each
 * scan returns just the row that it contributed before.  For a semi or anti
 * join that the user wrote, that is stock's behaviour and the node does nothing
 * special.  A join that stands for something else has to see more:
 *
 * NOT IN is rechecked against the whole subquery.
 *
 * DELETE USING is rechecked once for each right row that joined the old
 * version, so the row goes if any right row matches both versions.
 */
#include "postgres.h"

#include "miscadmin.h"
#include "nodes/nodeFuncs.h"
#include "utils/datum.h"

#include "exec/recheck.h"

#define RECHECK_FLAGS (SJ_FLAG_RECHECK_NOT_IN | SJ_FLAG_RECHECK_USING)

static inline EPQState *
recheck_of(const SjNode *node)
{
	return node->css.ss.ps.state->es_epq_active;
}

/* Adjust the flags to which copy of the plan the node is in. */
void
sj_recheck_init(SjNode *node)
{
	if (recheck_of(node) == NULL)
	{
		node->flags &= ~RECHECK_FLAGS;
		return;
	}

	/* The scans hand out substitute rows, which are on no page. */
	node->flags &= ~SJ_FLAG_FILTER_RIGHT;

	/* One table of the right side can then serve all rechecks. */
	if ((node->flags & SJ_FLAG_RECHECK_NOT_IN) && node->summary.nrules > 0)
		node->flags &= ~SJ_FLAG_BUILD_LEFT;
}

/* A scan that has no row mark reads its whole relation, as in a sublink. */
static bool
forget_row_marks(PlanState *ps, void *recheck)
{
	Index relid = sj_scanned_relid(ps->plan);

	if (relid > 0)
		((EPQState *) recheck)->relsubs_rowmark[relid - 1] = NULL;
	return planstate_tree_walker(ps, forget_row_marks, recheck);
}

void
sj_recheck_start(SjNode *node)
{
	if (node->flags & RECHECK_FLAGS)
		forget_row_marks(node->sides[SJ_RIGHT].child, recheck_of(node));
}

/* Is the right side the same for every recheck? */
bool
sj_recheck_keeps_right(const SjNode *node)
{
	int only;

	return (node->flags & SJ_FLAG_RECHECK_NOT_IN) &&
		   bms_get_singleton_member(node->sides[SJ_RIGHT].child->plan->extParam,
									&only) &&
		   only == recheck_of(node)->epqParam;
}

/*
 * The old version is the current left row of this node in the main plan.  The
 * planner has seen to it that nothing between that and the DELETE holds rows.
 */
static const SjTuple *
old_version(const SjNode *node)
{
	PlanState *ps = (PlanState *) ((char *) recheck_of(node) -
								   offsetof(ModifyTableState, mt_epqstate));

	while (ps != NULL && ps->plan != node->css.ss.ps.plan)
		ps = outerPlanState(ps);
	if (ps == NULL)
		elog(ERROR, "could not find the join being rechecked");
	return &((SjNode *) ps)->sides[SJ_LEFT].tuple;
}

static bool
condition_reads_same_values(const SjNode *node, const SjTuple *old)
{
	const SjTuple *new = &node->sides[SJ_LEFT].tuple;
	int ncompared = intVal(sj_private(node, SJ_PRIVATE_COMPARED));

	for (int i = 0; i < ncompared; i++)
	{
		if (old->nulls[i] != new->nulls[i])
			return false;
		if (!new->nulls[i] && !datumIsEqual(old->values[i], new->values[i],
											new->by_value[i], new->lengths[i]))
			return false;
	}
	return true;
}

/* Does the join condition hold for the current rows of a node's sides? */
static bool
rows_match(SjNode *node)
{
	const SjTuple *left = &node->sides[SJ_LEFT].tuple;
	const SjTuple *right = &node->sides[SJ_RIGHT].tuple;

	sj_reset_scratch(node);
	for (int i = 0; i < node->nkeys; i++)
	{
		SjKey *key = &node->keys[i];
		int l = key->columns[SJ_LEFT];
		int r = key->columns[SJ_RIGHT];

		if (left->nulls[l] || right->nulls[r]
				? !sj_key_nulls_match(key, left->nulls[l], right->nulls[r])
				: !sj_key_equal(key, SJ_LEFT, left->values[l], SJ_RIGHT,
								right->values[r]))
			return false;
	}
	return sj_residual_holds(node);
}

static void
copy_values(SjTuple *to, const SjTuple *from)
{
	memcpy(to->values, from->values, from->ncolumns * sizeof(Datum));
	memcpy(to->nulls, from->nulls, from->ncolumns * sizeof(bool));
}

/* If such a right row exists, the new version is the current left row again. */
static bool
some_row_matches_both(SjNode *node, const SjTuple *old)
{
	SjTuple *left = &node->sides[SJ_LEFT].tuple;
	SjTuple new = {.ncolumns = left->ncolumns,
				   .values = palloc(left->ncolumns * sizeof(Datum)),
				   .nulls = palloc(left->ncolumns * sizeof(bool))};
	bool found = false;

	copy_values(&new, left);
	while (!found && sj_side_read(node, SJ_RIGHT))
	{
		CHECK_FOR_INTERRUPTS();
		copy_values(left, old);
		if (!rows_match(node))
			continue;
		copy_values(left, &new);
		found = rows_match(node);
	}

	pfree(new.values);
	pfree(new.nulls);
	return found;
}

/* Stands in for the join.  The left side has the new version, or no row. */
bool
sj_recheck_using(SjNode *node)
{
	SjTuple *right = &node->sides[SJ_RIGHT].tuple;
	const SjTuple *old = old_version(node);

	if (!sj_side_read(node, SJ_LEFT))
		return false;
	if (!condition_reads_same_values(node, old) &&
		!some_row_matches_both(node, old))
		return false;

	/* Only the row marks read the right side, and they are done with. */
	memset(right->nulls, true, right->ncolumns * sizeof(bool));
	return true;
}
