/*
 * driver.c
 *		Plans a statement in its best form.
 *
 * A statement that no rewrite matches is neither copied nor planned twice.
 * Otherwise the rewritten form competes with the plain one, which has only the
 * rewrites that are forced.
 */
#include "postgres.h"

#include "optimizer/optimizer.h"

#include "compat.h"
#include "rewrite/compare.h"
#include "rewrite/cte_copies.h"
#include "rewrite/cursor.h"
#include "rewrite/details.h"
#include "rewrite/driver.h"
#include "rewrite/floor.h"
#include "rewrite/form.h"
#include "rewrite/label.h"
#include "rewrite/shield.h"

/* A second planning takes about as long as reading this many rows. */
#define ROWS_PER_PLANNING 5000

/* A form and its plan. */
typedef struct Planned
{
	SjForm *form;
	PlannedStmt *stmt;
	List *decisions; /* about its joins */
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
	bool keep_statement; /* more forms may have to be made from it */
	bool counted;		 /* it has gone down the chain with its queryId */
	Planned written;	 /* the statement as written, once it is planned */
} Request;

static bits32
features_in_mode(SjMode mode)
{
	bits32 features = 0;

	if (sj_feature_mode(SJ_REWRITE_SELF_JOIN) == mode)
		features |= SJ_FEATURE_BIT(SJ_REWRITE_SELF_JOIN);
	if (sj_feature_mode(SJ_REWRITE_TO_SEMIJOIN) == mode)
		features |= SJ_FEATURE_BIT(SJ_REWRITE_TO_SEMIJOIN);
	return features;
}

/* Planning can nest, and each statement has its own rechecks. */
static PlannedStmt *
call_next(const Request *request, Query *query, const SjRechecks *rechecks)
{
	const SjRechecks *outer = sj_rechecks;
	PlannedStmt *stmt;

	if (rechecks == outer)
		return request->next(query, request->query_string,
							 request->cursor_options, request->params);

	sj_rechecks = rechecks;
	PG_TRY();
	{
		stmt = request->next(query, request->query_string,
							 request->cursor_options, request->params);
	}
	PG_FINALLY();
	{
		sj_rechecks = outer;
	}
	PG_END_TRY();
	return stmt;
}

/* The planner scribbles on the query. */
static Planned
plan_query(Request *request, SjForm *form, Query *query)
{
	Planned planned = {form};

	/* pg_stat_statements counts a plan for each call with an id. */
	if (request->counted)
		query->queryId = 0;
	request->counted = true;

	planned.stmt = call_next(
		request, query, sj_needs_recheck(form) ? &form->needs.rechecks : NULL);
	planned.decisions = sj_log->decisions;
	sj_log->decisions = NIL;
	sj_log->plan_levels = NIL;
	return planned;
}

/* Forms in which nothing applied share one plan. */
static Planned
plan_unchanged(Request *request, SjForm *form)
{
	Query *statement = request->statement;

	if (request->written.stmt == NULL)
		request->written = plan_query(
			request, form,
			request->keep_statement ? copyObject(statement) : statement);
	request->written.form = form;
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

/* Plan a form that differs from the statement, with its CTEs shared or not. */
static Planned
plan_changed(Request *request, SjForm *form)
{
	List *ctes = form->needs.copyable_ctes;
	Planned copied;
	Planned shared;

	if (ctes == NIL)
		return plan_query(request, form, form->query);

	copied = plan_query(request, form, sj_copy_ctes(form->query, ctes));
	if (sj_copies_are_filtered(copied.stmt, ctes))
		return copied;

	shared = plan_query(request, form, form->query);
	return beats(request, &copied, &shared) ? copied : shared;
}

static SjVerdict
check_rechecks(const Planned *planned)
{
	const SjRechecks *rechecks = &planned->form->needs.rechecks;

	if (!sj_needs_recheck(planned->form))
		return SJ_ACCEPT;
	if (!sj_plan_rechecks(rechecks, planned->stmt))
		return SJ_REFUSE_CONCURRENT_UPDATE;
	return rechecks->delete_using ? sj_check_deleted_tables(planned->stmt)
								  : SJ_ACCEPT;
}

static SjForm *
make_form(const Request *request, bits32 features)
{
	return sj_make_form(request->statement, features, request->limits);
}

/*
 * Plan a form.  If the plan would not be safe under concurrent updates, make
 * the form again without the rewrites that need a recheck.
 */
static Planned
plan_form(Request *request, SjForm *form)
{
	for (;;)
	{
		Planned planned;
		SjVerdict verdict;

		if (form->matches == 0)
			return plan_unchanged(request, form);

		planned = plan_changed(request, form);
		verdict = check_rechecks(&planned);
		if (verdict == SJ_ACCEPT)
			return planned;

		request->limits.recheck = verdict;
		form = make_form(request, form->allowed);
	}
}

/* Use the plain plan, and say why for each rewrite that it goes without. */
static Planned
fall_back(Planned plain, const SjForm *loser, SjVerdict verdict,
		  const char *why)
{
	List *decisions = NIL;
	ListCell *lc;

	foreach (lc, plain.form->decisions)
	{
		SjDecision *decision = lfirst(lc);

		if ((plain.form->allowed & SJ_FEATURE_BIT(decision->feature)) != 0)
			decisions = lappend(decisions, decision);
	}

	foreach (lc, loser->decisions)
	{
		SjDecision *decision = lfirst(lc);

		if ((plain.form->allowed & SJ_FEATURE_BIT(decision->feature)) != 0)
			continue;
		if (decision->verdict == SJ_ACCEPT)
			sj_record_loss(decision, verdict, why);
		decisions = lappend(decisions, decision);
	}

	plain.form->decisions = decisions;
	return plain;
}

static bool
is_worth_planning_twice(Cost cost)
{
	return cost >= ROWS_PER_PLANNING * cpu_tuple_cost;
}

/* What a shared CTE that the form rewrote costs as written, or zero. */
static Cost
cost_of_shared_cte(const Request *request, const SjForm *form)
{
	Query *body = sj_shared_cte_as_written(request->statement, form);
	Request alone = *request;

	if (body == NULL)
		return 0;

	alone.cursor_options &= CURSOR_OPT_PARALLEL_OK;
	return plan_query(&alone, &(SjForm){0}, copyObject(body))
		.stmt->planTree->total_cost;
}

/*
 * Where the rewritten form may win without a contest, plan it first.  Returns
 * whether it has won.  If it was planned, that plan is in *rewritten.
 */
static bool
wins_outright(Request *request, SjForm *form, Planned *rewritten)
{
	Cost floor = cost_of_shared_cte(request, form);

	if (!is_worth_planning_twice(floor) && !form->needs.large_not_in)
		return false;

	*rewritten = plan_form(request, form);
	if ((request->cursor_options & CURSOR_OPT_FAST_PLAN) == 0)
		floor += sj_cost_of_rescans(rewritten->stmt->planTree);
	return sj_disabled_nodes(rewritten->stmt->planTree) == 0 &&
		   plan_cost(request, rewritten) * SJ_COST_FUZZ < floor;
}

/* Plan the form with and without the rewrites that have to pay their way. */
static Planned
plan_cheaper(Request *request, SjForm *form)
{
	bits32 forced = features_in_mode(SJ_MODE_FORCE);
	Planned rewritten = {0};
	Planned plain;
	Cost cost;

	if ((form->features & ~forced) == 0)
		return plan_form(request, form);
	if (forced == 0 && wins_outright(request, form, &rewritten))
		return rewritten;

	plain = plan_form(request, make_form(request, forced));
	cost = plan_cost(request, &plain);
	if (rewritten.stmt == NULL)
	{
		if (!is_worth_planning_twice(cost))
			return fall_back(
				plain, form, SJ_REFUSE_ALREADY_CHEAP,
				psprintf("at a cost of %.2f, a second planning would not pay",
						 cost));
		rewritten = plan_form(request, form);
	}

	if (rewritten.stmt == plain.stmt || beats(request, &rewritten, &plain))
		return rewritten;

	return fall_back(
		plain, rewritten.form, SJ_REFUSE_COSTLIER,
		psprintf("its cost of %.2f is not clearly below %.2f as written",
				 plan_cost(request, &rewritten), cost));
}

static Planned
plan_as_written(Request *request)
{
	return plan_unchanged(request, make_form(request, 0));
}

/* Some guards need the plan of the statement as written, even under force. */
static Planned
plan_best(Request *request, SjForm *form)
{
	bool is_cursor =
		sj_cursor_depends_on_plan(request->statement, request->cursor_options);
	Planned best;
	Planned written;

	request->keep_statement =
		is_cursor || form->needs.unhashed || sj_needs_recheck(form);

	if (form->needs.unhashed &&
		sj_may_hash_subplan(plan_as_written(request).stmt))
	{
		request->limits.hashed = true;
		form = make_form(request, form->allowed);
	}

	best = plan_cheaper(request, form);
	if (!is_cursor || best.form->matches == 0)
		return best;

	written = plan_as_written(request);
	if (sj_cursor_loses_ability(written.stmt, best.stmt,
								request->cursor_options))
		return fall_back(written, best.form, SJ_REFUSE_CURSOR, NULL);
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
sj_plan_best_form(planner_hook_type next, Query *parse,
				  const char *query_string, int cursor_options,
				  ParamListInfo params)
{
	Request request = {next, parse, query_string, cursor_options, params};
	uint64 query_id = parse->queryId;
	SjForm *form;
	Planned best;

	if (is_trivial(parse))
		return call_next(&request, parse, NULL);

	form = make_form(&request, features_in_mode(SJ_MODE_ON) |
								   features_in_mode(SJ_MODE_FORCE));
	best = form->matches > 0 ? plan_best(&request, form)
							 : plan_unchanged(&request, form);

	if (best.form->matches > 0)
		sj_label_plan(best.stmt, best.form->rewrites);
	best.stmt->queryId = parse->queryId = query_id;
	sj_log->decisions = list_concat(best.form->decisions, best.decisions);
	return best.stmt;
}
