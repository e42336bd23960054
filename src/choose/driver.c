/*
 * driver.c
 *		Plans a statement in its best variant.
 *
 * A statement that no rewrite matches is neither copied nor planned twice.
 * Otherwise the rewritten variant competes with the plain one, which has only
 *the rewrites that are forced.
 */
#include "postgres.h"

#include "optimizer/optimizer.h"

#include "compat.h"
#include "choose/compare.h"
#include "rewrite/cte_copies.h"
#include "choose/cursor.h"
#include "rewrite/describe.h"
#include "choose/driver.h"
#include "choose/lower_bound.h"
#include "rewrite/variant.h"
#include "choose/filtered_ctes.h"
#include "choose/label.h"
#include "rewrite/cte_copies.h"
#include "analyze/protection.h"

/* A second planning takes about as long as reading this many rows. */
#define ROWS_PER_PLANNING 5000

/* A variant and its plan. */
typedef struct Planned
{
	SjVariant *variant;
	PlannedStmt *stmt;
	List *decisions; /* about its joins */
	struct SjScanNotes *scans;
} Planned;

typedef struct Request
{
	/* The arguments of the planner hook. */
	planner_hook_type next;
	Query *statement;
	const char *query_string;
	int cursor_options;
	ParamListInfo params;

	SjLimits limits;
	bool keep_statement; /* more variants may have to be made from it */
	bool counted;		 /* it has gone down the chain with its queryId */
	Planned written;	 /* the statement as written, once it is planned */
} Request;

static bits32
features_in_mode(SjMode mode)
{
	bits32 features = 0;

	for (int i = 0; i < SJ_NUM_FEATURES; i++)
		if (sj_feature_mode((SjFeature) i) == mode)
			features |= SJ_FEATURE_BIT(i);
	return features & (SJ_FEATURE_BIT(SJ_REWRITE_SELF_JOIN) |
					   SJ_FEATURE_BIT(SJ_REWRITE_TO_SEMIJOIN) |
					   SJ_FEATURE_BIT(SJ_KEYS_TO_INDEX));
}

static PlannedStmt *
call_next(const Request *request, Query *query, const SjRechecks *rechecks)
{
	sj_context->planning = (SjPlanning){.rechecks = rechecks};
	return request->next(query, request->query_string, request->cursor_options,
						 request->params);
}

/* The planner scribbles on the query. */
static Planned
plan_query(Request *request, SjVariant *variant, Query *query)
{
	Planned planned = {variant};

	/* pg_stat_statements counts a plan for each call with an id. */
	if (request->counted)
		query->queryId = 0;
	request->counted = true;

	planned.stmt =
		call_next(request, query,
				  sj_needs_recheck(variant) ? &variant->needs.rechecks : NULL);
	planned.decisions = sj_context->decisions;
	sj_context->decisions = NIL;
	planned.scans = sj_context->planning.scans;
	return planned;
}

/* Variants in which nothing applied share one plan. */
static Planned
plan_unchanged(Request *request, SjVariant *variant)
{
	Query *statement = request->statement;

	if (request->written.stmt == NULL)
		request->written = plan_query(
			request, variant,
			request->keep_statement ? copyObject(statement) : statement);
	request->written.variant = variant;
	return request->written;
}

static Cost
plan_cost(const Request *request, const Planned *planned)
{
	return sj_statement_cost(planned->stmt, request->cursor_options);
}

static bool
beats(const Request *request, const Planned *challenger, const Planned *holder)
{
	return sj_is_clearly_cheaper(challenger->stmt, holder->stmt,
								 request->cursor_options);
}

/* Plan a variant that differs from the statement, with its CTEs shared or not.
 */
static Planned
plan_changed(Request *request, SjVariant *variant)
{
	List *ctes = variant->needs.copyable_ctes;
	Planned copied;
	Planned shared;

	if (ctes == NIL)
		return plan_query(request, variant, variant->query);

	copied = plan_query(request, variant, sj_copy_ctes(variant->query, ctes));
	if (sj_copies_are_filtered(copied.stmt, ctes))
		return copied;

	shared = plan_query(request, variant, variant->query);
	return beats(request, &copied, &shared) ? copied : shared;
}

static SjVerdict
check_rechecks(const Planned *planned)
{
	const SjRechecks *rechecks = &planned->variant->needs.rechecks;

	if (!sj_needs_recheck(planned->variant))
		return SJ_ACCEPT;
	if (!sj_plan_rechecks(rechecks, planned->stmt))
		return SJ_REFUSE_CONCURRENT_UPDATE;
	return rechecks->delete_using ? sj_check_deleted_tables(planned->stmt)
								  : SJ_ACCEPT;
}

static SjVariant *
make_variant(const Request *request, bits32 features)
{
	return sj_make_variant(request->statement, features, request->limits);
}

/*
 * Plan a variant.  If the plan would not be safe under concurrent updates, make
 * the variant again without the rewrites that need a recheck.
 */
static Planned
plan_variant(Request *request, SjVariant *variant)
{
	for (;;)
	{
		Planned planned;
		SjVerdict verdict;

		if (variant->matches == 0)
			return plan_unchanged(request, variant);

		planned = plan_changed(request, variant);
		verdict = check_rechecks(&planned);
		if (verdict == SJ_ACCEPT)
			return planned;

		request->limits.recheck = verdict;
		variant = make_variant(request, variant->allowed);
	}
}

/* Use the plain plan, and say why for each rewrite that it goes without. */
static Planned
fall_back(Planned plain, const SjVariant *loser, SjVerdict verdict,
		  const char *why)
{
	List *decisions = NIL;
	ListCell *lc;

	foreach (lc, plain.variant->decisions)
	{
		SjDecision *decision = lfirst(lc);

		if ((plain.variant->allowed & SJ_FEATURE_BIT(decision->feature)) != 0)
			decisions = lappend(decisions, decision);
	}

	foreach (lc, loser->decisions)
	{
		SjDecision *decision = lfirst(lc);

		if ((plain.variant->allowed & SJ_FEATURE_BIT(decision->feature)) != 0)
			continue;
		if (decision->verdict == SJ_ACCEPT)
			sj_record_loss(decision, verdict, why);
		decisions = lappend(decisions, decision);
	}

	plain.variant->decisions = decisions;
	return plain;
}

static bool
is_worth_planning_twice(Cost cost)
{
	return cost >= ROWS_PER_PLANNING * cpu_tuple_cost;
}

/* What a shared CTE that the variant rewrote costs as written, or zero. */
static Cost
cost_of_shared_cte(const Request *request, const SjVariant *variant)
{
	Query *body = sj_shared_cte_as_written(request->statement, variant);
	Request alone = *request;

	if (body == NULL)
		return 0;

	alone.cursor_options &= CURSOR_OPT_PARALLEL_OK;
	return plan_query(&alone, &(SjVariant){0}, copyObject(body))
		.stmt->planTree->total_cost;
}

/*
 * Where the rewritten variant may win without a contest, plan it first. Returns
 * whether it has won.  If it was planned, that plan is in *rewritten.
 */
static bool
wins_outright(Request *request, SjVariant *variant, Planned *rewritten)
{
	Cost floor = cost_of_shared_cte(request, variant);

	if (!is_worth_planning_twice(floor) && !variant->needs.large_not_in)
		return false;

	*rewritten = plan_variant(request, variant);
	if ((request->cursor_options & CURSOR_OPT_FAST_PLAN) == 0)
		floor += sj_cost_of_rescans(rewritten->stmt->planTree);
	return sj_disabled_nodes(rewritten->stmt->planTree) == 0 &&
		   plan_cost(request, rewritten) * SJ_COST_FUZZ < floor;
}

/* Plan the variant with and without the rewrites that have to pay their way. */
static Planned
plan_cheaper(Request *request, SjVariant *variant)
{
	bits32 forced = features_in_mode(SJ_MODE_FORCE);
	Planned rewritten = {0};
	Planned plain;
	Cost cost;

	if ((variant->features & ~forced) == 0)
		return plan_variant(request, variant);
	if (forced == 0 && wins_outright(request, variant, &rewritten))
		return rewritten;

	plain = plan_variant(request, make_variant(request, forced));
	cost = plan_cost(request, &plain);
	if (rewritten.stmt == NULL)
	{
		if (!is_worth_planning_twice(cost))
			return fall_back(
				plain, variant, SJ_REFUSE_ALREADY_CHEAP,
				psprintf("at a cost of %.2f, a second planning would not pay",
						 cost));
		rewritten = plan_variant(request, variant);
	}

	if (rewritten.stmt == plain.stmt || beats(request, &rewritten, &plain))
		return rewritten;

	return fall_back(
		plain, rewritten.variant, SJ_REFUSE_COSTLIER,
		psprintf("its cost of %.2f is not clearly below %.2f as written",
				 plan_cost(request, &rewritten), cost));
}

static Planned
plan_as_written(Request *request)
{
	return plan_unchanged(request, make_variant(request, 0));
}

/* Some guards need the plan of the statement as written, even under force. */
static Planned
plan_best(Request *request, SjVariant *variant)
{
	bool is_cursor =
		sj_cursor_depends_on_plan(request->statement, request->cursor_options);
	Planned best;
	Planned written;

	request->keep_statement =
		is_cursor || variant->needs.unhashed || sj_needs_recheck(variant);

	if (variant->needs.unhashed &&
		sj_may_hash_subplan(plan_as_written(request).stmt))
	{
		request->limits.hashed = true;
		variant = make_variant(request, variant->allowed);
	}

	best = plan_cheaper(request, variant);
	if (!is_cursor || best.variant->matches == 0)
		return best;

	written = plan_as_written(request);
	if (sj_cursor_loses_ability(written.stmt, best.stmt,
								request->cursor_options))
		return fall_back(written, best.variant, SJ_REFUSE_CURSOR, NULL);
	return best;
}

/* Every rewrite needs a sublink, a join, or a query in FROM or WITH. */
static bool
is_trivial(const Query *query)
{
	return !query->hasSubLinks && query->cteList == NIL &&
		   (query->rtable == NIL ||
			(list_length(query->rtable) == 1 &&
			 linitial_node(RangeTblEntry, query->rtable)->subquery == NULL));
}

PlannedStmt *
sj_plan_best_variant(planner_hook_type next, Query *parse,
					 const char *query_string, int cursor_options,
					 ParamListInfo params)
{
	Request request = {next, parse, query_string, cursor_options, params};
	uint64 query_id = parse->queryId;
	SjVariant *variant;
	Planned best;

	if (is_trivial(parse))
		return call_next(&request, parse, NULL);

	variant = make_variant(&request, features_in_mode(SJ_MODE_ON) |
										 features_in_mode(SJ_MODE_FORCE));
	best = variant->matches > 0 ? plan_best(&request, variant)
								: plan_unchanged(&request, variant);

	if (best.variant->matches > 0)
		sj_label_plan(best.stmt, best.variant->rewrites);
	sj_context->planning = (SjPlanning){.scans = best.scans};
	best.stmt->queryId = parse->queryId = query_id;
	sj_context->decisions =
		list_concat(best.variant->decisions, best.decisions);
	return best.stmt;
}
