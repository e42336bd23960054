/*
 * offer.c
 *		Offering the join node to the planner.
 *
 * A join is offered for the first of these features that wants it:
 *
 *	rewrite_to_semijoin		it has keys that match NULLs, or needs recheck.c
 *	summary_join			its residual has witnesses
 *	build_left				it has a key, and passes the gates
 *
 * Only the last is tied to building the left side.
 *
 * A path that passes the checks in risks.c competes through add_path(), at its
 * own cost.  It is made the only one (see exclusive.c) where the node must run:
 * under force, for a recheck that no other join can make, or in place of a
 * nested loop that could be quadratic.
 */
#include "postgres.h"

#include "nodes/nodeFuncs.h"
#include "optimizer/cost.h"
#include "utils/guc.h"

#include "analyze/functions.h"
#include "common/compat.h"
#include "join/plan/barriers.h"
#include "join/plan/cost.h"
#include "join/plan/exclusive.h"
#include "join/plan/gates.h"
#include "join/plan/offer.h"
#include "join/plan/path.h"
#include "join/plan/recheck.h"
#include "join/plan/report.h"
#include "join/plan/errors.h"
#include "join/plan/risks.h"
#include "join/plan/stock_path.h"
#include "join/plan/witness.h"

/* Laying out keys and checking operands take quadratic time. */
#define MAX_CLAUSES 128
#define MAX_DEPTH 40

static bool
is_on(SjFeature feature)
{
	return sj_feature_mode(feature) != SJ_MODE_OFF;
}

static bool
is_forced(SjFeature feature)
{
	return sj_feature_mode(feature) == SJ_MODE_FORCE;
}

static bool
refuse(const SjCandidate *join, SjVerdict verdict, const char *detail)
{
	sj_report(join, join->feature, verdict, "%s", detail);
	return false;
}

/* Set the join's witnesses, and say whether they make it a summary join. */
static bool
summarise(SjCandidate *join)
{
	SjVerdict verdict;

	/* One right row per key is its own summary. */
	if (join->jointype == JOIN_INNER && join->residual != NIL)
		return false;

	if (join->residual != NIL && !is_on(SJ_SUMMARY_JOIN))
		sj_report(join, SJ_SUMMARY_JOIN, SJ_REFUSE_SETTING_OFF,
				  "pg_semijoin.summary_join is off");
	else if ((verdict = sj_find_witnesses(join)) != SJ_ACCEPT)
		sj_report(join, SJ_SUMMARY_JOIN, verdict, "%s",
				  sj_witness_advice(verdict));
	return join->residual != NIL && join->witnesses != NIL;
}

static bool
has_pseudoconstant(const SjCandidate *join)
{
	ListCell *lc;

	foreach (lc, join->restrictlist)
	{
		if (lfirst_node(RestrictInfo, lc)->pseudoconstant)
			return true;
	}
	return false;
}

/* A cached plan can be run by any role. */
static bool
needs_more_privileges(const SjCandidate *join)
{
	ListCell *lc;

	foreach (lc, sj_functions_beyond_stock(join))
	{
		if (!sj_anyone_may_execute(lfirst_oid(lc)))
			return true;
	}
	return false;
}

/* The conditions of correctness, which mode = force does not override. */
static bool
can_run(const SjCandidate *join)
{
	if (!is_on(join->feature))
		return refuse(join, SJ_REFUSE_SETTING_OFF,
					  "pg_semijoin.build_left is off");
	if (!enable_hashjoin)
		return refuse(join, SJ_REFUSE_HASHJOIN_DISABLED,
					  "enable_hashjoin is off");
	if (temp_file_limit >= 0)
		return refuse(join, SJ_REFUSE_TEMP_FILE_LIMIT,
					  "temp_file_limit is set");
	if (join->keys == NIL && join->feature != SJ_SUMMARY_JOIN &&
		(join->residual == NIL || join->witnesses == NIL))
		return refuse(join, SJ_REFUSE_NO_HASH_KEY,
					  "no hashable equality compares the two sides");
	if (!bms_is_empty(join->rels[SJ_LEFT]->lateral_relids) ||
		!bms_is_empty(join->rels[SJ_RIGHT]->lateral_relids))
		return refuse(join, SJ_REFUSE_LATERAL_INPUT,
					  "one side has a LATERAL reference");
	if (!SJ_CUSTOM_JOINS_TAKE_PSEUDOCONSTANTS && has_pseudoconstant(join))
		return refuse(
			join, SJ_REFUSE_UNSUPPORTED_OUTPUT,
			"before PostgreSQL 17, it cannot test a condition that reads no column");
	if (!sj_candidate_can_output(join))
		return refuse(
			join, SJ_REFUSE_UNSUPPORTED_OUTPUT,
			"it must pass up the whole row of a partition or a foreign table, or a record of no "
			"named type, or compute a value for an outer join above it");
	if (contain_volatile_functions((Node *) join->restrictlist))
		return refuse(join, SJ_REFUSE_VOLATILE,
					  "its condition calls a volatile function");
	if (!sj_residual_fails_as_stock(join))
		return refuse(
			join, SJ_REFUSE_MAY_RAISE_ERROR,
			"its condition could fail on a pair of rows that stock does not try");
	if (needs_more_privileges(join))
		return refuse(
			join, SJ_REFUSE_FUNCTION_PRIVILEGE,
			"it would call a function that not every role may execute");
	return true;
}

static SjPath *
parallel_path(const SjCandidate *join, SjSideId build, bool count_on_filter)
{
	if (!join->joinrel->consider_parallel || !enable_parallel_hash)
		return NULL;
	return sj_path_create(join, build, true, count_on_filter);
}

/* Log that the path lost on cost.  sj_create_plan() revises that if it won. */
static void
report_offered(const SjCandidate *join)
{
	refuse(
		join, SJ_REFUSE_COSTLIER,
		"another plan is estimated to be cheaper; force would override that");
}

static void
offer_exclusively(const SjCandidate *join, SjSideId build)
{
	SjPath *path = sj_path_create(join, build, false, true);

	if (path != NULL)
	{
		sj_add_exclusive_path(path);
		if ((path = parallel_path(join, build, true)) != NULL)
			sj_add_exclusive_path(path);
	}
	report_offered(join);
}

static bool
accepts(const SjCandidate *join, SjVerdict risk)
{
	return risk == SJ_ACCEPT || refuse(join, risk, sj_reason(risk)->obstacle);
}

/* Make the serial and the parallel path of one build side, unless too risky. */
static List *
safe_paths(const SjCandidate *join, SjSideId build)
{
	bool count_on_filter = build == SJ_LEFT && sj_may_count_on_filter(join);
	SjPath *serial = sj_path_create(join, build, false, count_on_filter);
	SjPath *parallel;

	if (serial == NULL || !accepts(join, sj_risk_of_path(serial)))
		return NIL;

	parallel = parallel_path(join, build, count_on_filter);
	if (parallel == NULL || sj_gains_little_in_parallel(parallel))
		return list_make1(serial);
	return list_make2(serial, parallel);
}

/* All is judged against core's paths before any of ours can displace them. */
static void
offer_by_cost(const SjCandidate *join, bool either_side)
{
	List *left;
	List *right = NIL;
	bool exclusive;
	ListCell *lc;

	if (!accepts(join, sj_risk_of_join(join)))
		return;

	left = safe_paths(join, SJ_LEFT);
	if (either_side && (left == NIL || !sj_prefers_left(join)))
		right = safe_paths(join, SJ_RIGHT);

	exclusive = left != NIL && sj_must_replace_loop(linitial(left));
	foreach (lc, list_concat(left, right))
	{
		if (exclusive)
			sj_add_exclusive_path(lfirst(lc));
		else
			sj_path_add(lfirst(lc));
		report_offered(join);
	}
}

/*
 * An ordinary join of three or more tables may suit the node only in an order
 * that is far worse than the others, so even force leaves it to its cost.
 */
static bool
has_other_orders(const SjCandidate *join)
{
	return !IS_SIMPLE_REL(join->rels[SJ_LEFT]) &&
		   sj_candidate_is_ordinary(join);
}

/* Has it a key in which a NULL can match?  Core cannot hash those. */
static bool
matches_nulls(const SjCandidate *join)
{
	return join->null_aware_keys > 0 || join->null_safe_keys > 0;
}

static bool
is_too_deep(Node *node, int *depth)
{
	bool result;

	if (node != NULL && IsA(node, RestrictInfo))
		node = (Node *) ((RestrictInfo *) node)->clause;
	result = ++*depth > MAX_DEPTH ||
			 expression_tree_walker(node, is_too_deep, depth);
	--*depth;
	return result;
}

static void
consider(SjCandidate *join)
{
	bool summarised;
	bool either_side;
	bool must;

	if (list_length(join->restrictlist) > MAX_CLAUSES ||
		is_too_deep((Node *) join->restrictlist, &(int){0}))
	{
		sj_report(join, SJ_BUILD_LEFT, SJ_REFUSE_LARGE_CONDITION, "%s",
				  sj_reason(SJ_REFUSE_LARGE_CONDITION)->obstacle);
		return;
	}

	sj_candidate_split_clauses(join, join->jointype == JOIN_ANTI &&
										 is_on(SJ_REWRITE_TO_SEMIJOIN));
	if (join->jointype == JOIN_INNER && !sj_candidate_reads_only_keys(join))
		return;

	summarised = summarise(join);
	must = sj_flag_recheck(join);
	join->feature = summarised					  ? SJ_SUMMARY_JOIN
					: must || matches_nulls(join) ? SJ_REWRITE_TO_SEMIJOIN
												  : SJ_BUILD_LEFT;
	if (!can_run(join))
		return;

	must |= is_forced(join->feature) ||
			(matches_nulls(join) && is_forced(SJ_REWRITE_TO_SEMIJOIN));
	if (join->feature == SJ_BUILD_LEFT && !must && !sj_passes_gates(join))
		return;

	join->flags |= (join->jointype == JOIN_ANTI ? SJ_FLAG_ANTI : 0) |
				   (sj_has_barrier(join, SJ_RIGHT) ? 0 : SJ_FLAG_FILTER_RIGHT);
	if (sj_may_be_behind_barrier(join))
		join->flags |= SJ_FLAG_SEES_HIDDEN_ROWS;
	sj_estimate_keys(join);

	either_side = join->feature != SJ_BUILD_LEFT && join->witnesses != NIL;
	if ((!must && !(is_forced(SJ_BUILD_LEFT) && join->keys != NIL)) ||
		has_other_orders(join))
		offer_by_cost(join, either_side);
	else
	{
		offer_exclusively(join, SJ_LEFT);

		/* A few left rows need no witnesses, and can stop the scan early. */
		if (must && either_side && join->rels[SJ_LEFT]->rows > SJ_FEW_ROWS)
			offer_exclusively(join, SJ_RIGHT);
	}
}

/* Called from set_join_pathlist_hook. */
void
sj_offer_paths(PlannerInfo *root, RelOptInfo *joinrel, RelOptInfo *left,
			   RelOptInfo *right, JoinType jointype, JoinPathExtraData *extra)
{
	/* Core turns a semi join with a unique right side into an inner join. */
	if (jointype == JOIN_SEMI || jointype == JOIN_ANTI ||
		(jointype == JOIN_INNER && extra->inner_unique))
	{
		SjCandidate *join = palloc(sizeof(SjCandidate));

		*join = (SjCandidate){.root = root,
							  .joinrel = joinrel,
							  .rels = {left, right},
							  .jointype = jointype,
							  .factors = extra->semifactors,
							  .target = joinrel->reltarget,
							  .restrictlist = extra->restrictlist};
		consider(join);
	}
	if (sj_context->planning.join_notes != NIL)
		sj_keep_only_exclusive_paths(root, joinrel);
}
