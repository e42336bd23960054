/*
 * recheck.c
 *		Rechecking a concurrently updated row as the query was written.
 *
 * To recheck a row, EvalPlanQual runs a second copy of the plan in which each
 * scan returns just the row that it contributed before.  For a semi or anti
 * join that the user wrote, that is stock's behaviour and the node does nothing
 * special.
 *
 * DELETE USING and UPDATE FROM are rechecked once for each right row that
 * joined the old version, so the row is written if any right row matches both
 * versions.  The first recheck that has to look for one stores the right rows
 * that pass the join's key filters, by key.  Each later one costs a probe.
 */
#include "postgres.h"

#include "miscadmin.h"
#include "nodes/nodeFuncs.h"
#include "utils/datum.h"

#include "join/exec/input.h"
#include "join/exec/pushdown.h"
#include "join/exec/recheck.h"
#include "runtime/multimap.h"

/* What the copy of the node keeps from one recheck to the next. */
typedef struct SjRecheck
{
	SjMultimap *right_rows; /* by the hash of their keys, or NULL */
	bool tried_to_store;
	SjMapUsage usage;
	StringInfoData buffer;
} SjRecheck;

static inline EPQState *
recheck_of(const SjNode *node)
{
	return node->css.ss.ps.state->es_epq_active;
}

/* SJ_FLAG_RECHECK_USING acts only in EvalPlanQual's copy of the plan. */
void
sj_recheck_init(SjNode *node)
{
	if (recheck_of(node) == NULL)
	{
		node->flags &= ~SJ_FLAG_RECHECK_USING;
		return;
	}

	node->recheck = palloc0(sizeof(SjRecheck));
	initStringInfo(&node->recheck->buffer);

	/* EvalPlanQual's scans return rows from slots, not from heap pages. */
	node->flags &= ~SJ_FLAG_FILTER_RIGHT;
}

/* Under EvalPlanQual, a scan without a row mark reads its whole relation. */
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
	if (node->flags & SJ_FLAG_RECHECK_USING)
		forget_row_marks(node->sides[SJ_RIGHT].child, recheck_of(node));
}

/*
 * This node in the main plan, whose current left row is the old version.  The
 * planner has seen to it that no node between it and ModifyTable buffers rows.
 */
static const SjNode *
main_node(const SjNode *node)
{
	PlanState *ps = (PlanState *) ((char *) recheck_of(node) -
								   offsetof(ModifyTableState, mt_epqstate));

	while (ps != NULL && ps->plan != node->css.ss.ps.plan)
		ps = outerPlanState(ps);
	if (ps == NULL)
		elog(ERROR, "could not find the join being rechecked");
	return (SjNode *) ps;
}

static bool
condition_reads_same_values(const SjNode *node, const SjTuple *old)
{
	const SjTuple *new = &node->sides[SJ_LEFT].tuple;
	int ncompared = node->spec.compared_columns;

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

static uint32
hash_keys(SjNode *node, SjSideId side, const SjTuple *tuple)
{
	sj_reset_scratch(node);
	return sj_hash_row(&node->join, side, tuple);
}

/* Room for one packed row, which the map does not keep aligned. */
static SjRow *
row_buffer(SjRecheck *recheck, Size size)
{
	resetStringInfo(&recheck->buffer);
	enlargeStringInfo(&recheck->buffer, (int) size);
	return (SjRow *) recheck->buffer.data;
}

/* Add the current right row to the map.  False if it cannot take the row. */
static bool
store_right_row(SjNode *node, SjMultimap *map)
{
	SjTuple *right = &node->sides[SJ_RIGHT].tuple;
	Size size = sj_tuple_size(right);
	uint32 hash = hash_keys(node, SJ_RIGHT, right);
	SjRow *row;

	if (size > SJ_MAX_STRING_LENGTH)
		return false;
	row = row_buffer(node->recheck, size);
	sj_tuple_pack(right, row, size, hash);
	return sj_multimap_add(map, hash, (char *) row, size) ||
		   (sj_multimap_spill(map) &&
			sj_multimap_add(map, hash, (char *) row, size));
}

/* Returns NULL if that fails; each recheck then reads the right side. */
static SjMultimap *
store_right_rows(SjNode *node)
{
	SjMultimap *map =
		sj_multimap_create(node->css.ss.ps.state->es_query_cxt,
						   node->budget.table, false, &node->recheck->usage);
	const SjNode *original = main_node(node);

	while (sj_side_fetch(node, SJ_RIGHT))
	{
		CHECK_FOR_INTERRUPTS();
		sj_reset_scratch(node);
		if (!sj_pushdown_passes_recheck(node, original))
			continue;

		if (node->operands.exprs != NIL)
			sj_compute_operands(node);
		if (!store_right_row(node, map))
		{
			sj_multimap_destroy(map);
			sj_side_rescan(&node->sides[SJ_RIGHT]);
			return NULL;
		}
	}
	return map;
}

/* Make the next right row that may have the old version's keys current. */
static bool
next_right_row(SjNode *node)
{
	SjRecheck *recheck = node->recheck;
	SjStringHeader header;
	const char *data;
	SjRow *row;

	if (recheck->right_rows == NULL)
		return sj_side_read(node, SJ_RIGHT);

	data = sj_multimap_next(recheck->right_rows, &header);
	if (data == NULL)
		return false;
	row = row_buffer(recheck, header.length);
	memcpy(row, data, header.length);
	sj_tuple_unpack(&node->sides[SJ_RIGHT].tuple, row);
	return true;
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

	if (node->nkeys > 0 && !node->recheck->tried_to_store)
		node->recheck->right_rows = store_right_rows(node);
	node->recheck->tried_to_store = true;
	if (node->recheck->right_rows != NULL)
		sj_multimap_find(node->recheck->right_rows,
						 hash_keys(node, SJ_LEFT, old));

	copy_values(&new, left);
	while (!found && next_right_row(node))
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

/*
 * Takes the place of the join under EvalPlanQual.  The left child returns the
 * row's new version, or nothing if that fails its own quals.
 */
bool
sj_recheck_using(SjNode *node)
{
	SjTuple *right = &node->sides[SJ_RIGHT].tuple;
	const SjTuple *old = &main_node(node)->sides[SJ_LEFT].tuple;

	if (!sj_side_read(node, SJ_LEFT))
		return false;
	if (!condition_reads_same_values(node, old) &&
		!some_row_matches_both(node, old))
		return false;

	/* Above us only row marks read the right side, and those were used. */
	memset(right->nulls, true, right->ncolumns * sizeof(bool));
	return true;
}

void
sj_recheck_end(SjNode *node)
{
	if (node->recheck != NULL && node->recheck->right_rows != NULL)
		sj_multimap_destroy(node->recheck->right_rows);
}
