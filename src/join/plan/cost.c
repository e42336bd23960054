/*
 * cost.c
 *		The cost of the join node.
 *
 * What matters is how it compares with core's hash join, so the same work is
 * priced the same way, core's simplifications included: an operator per key
 * and row hashed, a tuple per row stored, and the residual once per row that
 * comes out.  The node differs in storing one entry per key, in not walking
 * chains when it has witnesses, and in what the key filter saves.
 */
#include "postgres.h"

#include <math.h>

#include "access/htup_details.h"
#include "catalog/pg_statistic.h"
#include "miscadmin.h"
#include "optimizer/cost.h"
#include "optimizer/optimizer.h"
#include "optimizer/planmain.h"
#include "utils/lsyscache.h"
#include "utils/selfuncs.h"

#include "common/work_units.h"
#include "join/plan/cost.h"
#include "join/plan/inputs.h"
#include "nodes/filter.h"

/*
 * The bytes that a row takes in the key table beyond its width: its SjEntry,
 * bucket and headers.  See join/exec/table.h.
 */
#define TABLE_ROW_OVERHEAD 96

/*
 * The key table's share of hash memory.  Key filters and spill buffers take the
 * rest; see join/exec/budget.c.
 */
#define TABLE_SHARE 0.68

static double
integer_value(Datum value, Oid type)
{
	int width = get_typlen(type);

	return width == sizeof(int16)	? DatumGetInt16(value)
		   : width == sizeof(int32) ? DatumGetInt32(value)
									: (double) DatumGetInt64(value);
}

/*
 * Are the left keys integers so close together that their filter will be an
 * exact bitmap?
 */
static bool
has_dense_key(const SjCandidate *join)
{
	const SjKeyClause *key = linitial(join->keys);
	Node *left = (Node *) key->exprs[SJ_LEFT];
	VariableStatData column;
	AttStatsSlot bounds;
	bool dense = false;

	if (sj_key_kind(key->spec.opno, key->spec.collation) != SJ_KIND_INTEGER)
		return false;

	examine_variable(join->root, left, 0, &column);
	if (HeapTupleIsValid(column.statsTuple) &&
		get_attstatsslot(&bounds, column.statsTuple, STATISTIC_KIND_HISTOGRAM,
						 InvalidOid, ATTSTATSSLOT_VALUES))
	{
		double range =
			integer_value(bounds.values[bounds.nvalues - 1], bounds.valuetype) -
			integer_value(bounds.values[0], bounds.valuetype);

		dense = range <= Min(join->distinct[SJ_LEFT] * SJ_BITMAP_BITS_PER_VALUE,
							 (double) get_hash_memory_limit() / 2);
		free_attstatsslot(&bounds);
	}
	ReleaseVariableStats(column);
	return dense;
}

/* Before version 17, no statistics show that a grouping key is unique. */
static bool
right_is_unique(const SjCandidate *join)
{
	return join->jointype == JOIN_INNER ||
		   innerrel_is_unique(join->root, join->joinrel->relids,
							  join->rels[SJ_LEFT]->relids, join->rels[SJ_RIGHT],
							  join->jointype, join->restrictlist, false);
}

/* Set the join's "distinct" and "passing". */
void
sj_estimate_keys(SjCandidate *join)
{
	double right_rows = join->rels[SJ_RIGHT]->rows;
	double *distinct = join->distinct;
	EstimationInfo info[SJ_NUM_SIDES];

	for (SjSideId side = SJ_LEFT; side < SJ_NUM_SIDES; side++)
		distinct[side] =
			estimate_num_groups(join->root, sj_candidate_key_exprs(join, side),
								join->rels[side]->rows, NULL, &info[side]);
	if ((info[SJ_RIGHT].flags & SELFLAG_USED_DEFAULT) && right_is_unique(join))
		distinct[SJ_RIGHT] = clamp_row_est(right_rows);

	/* Core's guess of 200 keys would make any left side look selective. */
	if (info[SJ_LEFT].flags & SELFLAG_USED_DEFAULT)
		distinct[SJ_LEFT] = clamp_row_est(join->rels[SJ_LEFT]->rows);
	join->passing = Min(distinct[SJ_LEFT] / distinct[SJ_RIGHT], 1);

	/*
	 * A bitmap drops each key after its first right row.  That is too late for
	 * the rows that a join or a subquery has read ahead.
	 */
	if (IS_SIMPLE_REL(join->rels[SJ_RIGHT]) &&
		join->rels[SJ_RIGHT]->rtekind == RTE_RELATION &&
		join->residual == NIL && list_length(join->keys) == 1 &&
		!(info[SJ_RIGHT].flags & SELFLAG_USED_DEFAULT) &&
		right_rows > 2 * distinct[SJ_RIGHT] && has_dense_key(join))
		join->passing *= distinct[SJ_RIGHT] / right_rows;
}

/* Each key column has a filter of its own; count only the best. */
Cost
sj_cost_saved_by_filter(const SjCandidate *join, Path *right)
{
	Cost best = 0;
	ListCell *lc;

	foreach (lc, join->keys)
	{
		const SjKeyClause *key = lfirst(lc);
		SjFilterEstimate filter = {.reach = sj_right_filter_reach(
									   key->spec.nulls == SJ_NULL_MATCHES_ALL),
								   .passing = join->passing};
		Cost saving =
			sj_filter_saving(join->root, right, key->exprs[SJ_RIGHT], filter);

		best = Max(best, saving);
	}
	return best;
}

/* The key table holds one entry per right key, unless it needs the rows. */
double
sj_stored_rows(const SjCandidate *join, SjSideId build)
{
	return build == SJ_LEFT || join->search != NULL ? join->rels[build]->rows
													: join->distinct[SJ_RIGHT];
}

/*
 * Core charges a join nothing for the pairs that fail its residual, though they
 * are most of the work once a key has a few rows.  To compare fairly, the
 * sorted rows that take the place of those pairs are then free as well.
 */
static double
charged_rows(const SjCandidate *join, SjSideId build)
{
	if (build == SJ_RIGHT &&
		join->rels[SJ_RIGHT]->rows >
			SJ_TESTS_PER_STORED_ROW * join->distinct[SJ_RIGHT])
		return join->distinct[SJ_RIGHT];
	return sj_stored_rows(join, build);
}

/* Would the node store so many rows of a side without spilling? */
bool
sj_side_fits(const SjCandidate *join, SjSideId build, double rows)
{
	return rows * (join->rels[build]->reltarget->width + TABLE_ROW_OVERHEAD) <=
		   TABLE_SHARE * (double) get_hash_memory_limit();
}

static double
pages_of(double rows, const Path *path)
{
	return ceil(rows *
				(double) (MAXALIGN(path->pathtarget->width) +
						  MAXALIGN(SizeofHeapTupleHeader)) /
				BLCKSZ);
}

/* Writing and reading back the share of both sides that does not fit. */
static Cost
spill_cost(const Path *build, double stored, const Path *stream,
		   double streamed, bool parallel)
{
	double bytes = stored * (build->pathtarget->width + TABLE_ROW_OVERHEAD);
	double fitting = (double) get_hash_memory_limit() / bytes;

	if (fitting >= 1)
		return 0;
	return 2 * seq_page_cost * (parallel ? 1 : 1 - fitting) *
		   (pages_of(build->rows, build) + pages_of(streamed, stream));
}

/* Without witnesses, a left row meets its key's right rows until one passes. */
static double
rows_compared(const SjCandidate *join)
{
	double per_key = join->rels[SJ_RIGHT]->rows / join->distinct[SJ_RIGHT];

	if (join->witnesses != NIL)
		return 1;
	return clamp_row_est(per_key * 2 / (join->factors.match_count + 1));
}

void
sj_cost_path(SjPath *result, bool filtered)
{
	const SjCandidate *join = result->join;
	Path *path = &result->custom.path;
	Path *left = linitial(result->custom.custom_paths);
	Path *right = lsecond(result->custom.custom_paths);
	bool build_left = (result->flags & SJ_FLAG_BUILD_LEFT) != 0;
	Path *build = build_left ? left : right;
	Path *stream = build_left ? right : left;
	Cost hashing = cpu_operator_cost * Max(list_length(join->keys), 1);
	Cost saving = filtered ? sj_cost_saved_by_filter(join, right) : 0;
	double streamed = stream->rows * (saving > 0 ? join->passing : 1);
	double stored = charged_rows(join, build_left ? SJ_LEFT : SJ_RIGHT);
	double left_rows = join->rels[SJ_LEFT]->rows / sj_parallel_divisor(path);
	double matched = left_rows * join->factors.outer_match_frac;
	double passing =
		join->jointype == JOIN_ANTI ? left_rows - matched : matched;
	Cost stream_start =
		stream->startup_cost * (1 - saving / Max(stream->total_cost, 1));
	Cost startup;
	Cost run;
	QualCost quals;

	cost_qual_eval(&quals, list_concat_copy(join->residual, join->output_quals),
				   join->root);

	/* In parallel, each participant fills a table of its own. */
	startup =
		build->total_cost + hashing * build->rows + cpu_tuple_cost * stored;
	if (path->parallel_aware)
		startup += hashing * stored;
	startup += stream_start + quals.startup + path->pathtarget->cost.startup;

	run =
		Max(stream->total_cost - saving - stream_start, 0) + hashing * streamed;
	run += hashing * matched * rows_compared(join) / 2;
	run += (cpu_tuple_cost + quals.per_tuple) * passing;
	run += path->pathtarget->cost.per_tuple * path->rows;
	run += spill_cost(build, stored, stream, streamed, path->parallel_aware);

	if (join->residual != NIL)
	{
		Cost summarising = cpu_operator_cost * list_length(join->witnesses) / 2;

		startup += build_left ? 0 : summarising * build->rows;
		run += build_left ? summarising * streamed : 0;
	}

	/* Built left, an anti join knows its first row only at the end. */
	path->total_cost = startup + run;
	path->startup_cost =
		build_left && join->jointype == JOIN_ANTI ? path->total_cost : startup;
}
