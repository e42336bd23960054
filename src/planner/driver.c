/*
 * driver.c
 *		Plans a statement in its best variant.
 *
 * A statement that no rewrite matches is planned only once.  Any other is
 * planned as written, which shows what more planning is worth.  Then it is
 * planned with every match, and without each match in turn.  A match that is
 * not forced stays only if the plan is clearly cheaper for it.
 */
#include "postgres.h"

#include "access/xact.h"
#include "miscadmin.h"
#include "utils/guc.h"

#include "analyze/privileges.h"
#include "common/finder.h"
#include "common/stats.h"
#include "planner/attach.h"
#include "planner/caller.h"
#include "planner/compare.h"
#include "planner/driver.h"
#include "planner/jit.h"
#include "planner/label.h"
#include "planner/neighbours.h"
#include "planner/fallback.h"
#include "planner/stamp.h"
#include "planner/trial.h"
#include "plantree/visits.h"

static Cost
cost_of(const SjRequest *request, const SjTrial *trial)
{
	return sj_statement_cost(trial->stmt, request->cursor_options);
}

static bool
can_afford_more(SjRequest *request, const SjTrial *best)
{
	return sj_can_afford_planning(&request->budget, best->stmt,
								  request->cursor_options);
}

static SjVeto
not_cheaper(const SjRequest *request, const SjTrial *with,
			const SjTrial *without)
{
	SjVeto veto = {SJ_REFUSE_COSTLIER};

	if (sj_log_active())
		veto.why =
			psprintf("its cost of %.2f is not clearly below %.2f as written",
					 cost_of(request, with), cost_of(request, without));
	return veto;
}

static bool
any_rewrite_is_forced(void)
{
	return sj_feature_mode(SJ_REWRITE_SELF_JOIN) == SJ_MODE_FORCE ||
		   sj_feature_mode(SJ_REWRITE_TO_SEMIJOIN) == SJ_MODE_FORCE ||
		   sj_feature_mode(SJ_KEYS_TO_INDEX) == SJ_MODE_FORCE;
}

static int
count_unforced(const SjVariant *variant)
{
	int count = 0;
	ListCell *lc;

	foreach (lc, variant->matches)
		count += sj_is_forced(((SjMatchId *) lfirst(lc))->rewrite) ? 0 : 1;
	return count;
}

/*
 * A match stays if the plan is clearly cheaper with it.  But while some other
 * part keeps the cost high, this one's gain may be lost in the total.  So if
 * the plan does not yet beat the one as written, it goes only if it does harm.
 */
static bool
earns_its_place(const SjRequest *request, const SjTrial *with,
				const SjTrial *without)
{
	if (sj_beats(request, with, &request->written))
		return sj_beats(request, with, without);
	return !sj_beats(request, without, with);
}

static bool
can_afford_refining(SjRequest *request, const SjTrial *best)
{
	if (!sj_has_planned_little(&request->budget) &&
		sj_beats(request, best, &request->written))
		return false;
	return can_afford_more(request, best) &&
		   can_afford_more(request, &request->written);
}

/* Try the plan without each match, the outer ones first. */
static SjTrial
drop_losing_matches(SjRequest *request, SjLimits *limits, SjTrial best)
{
	List *matches = best.variant->matches;

	for (int i = list_length(matches) - 1; i >= 0; i--)
	{
		SjMatchId *id = list_nth(matches, i);
		SjLimits fewer = *limits;
		SjTrial without;

		if (count_unforced(best.variant) < 2 ||
			!can_afford_refining(request, &best))
			break;
		if (sj_is_forced(id->rewrite))
			continue;

		id->veto = (SjVeto){SJ_REFUSE_COSTLIER,
							"the plan is not clearly cheaper for it"};
		fewer.vetoed = lappend(list_copy(limits->vetoed), id);
		without = sj_plan_variant(request, &fewer);
		if (!earns_its_place(request, &best, &without))
		{
			best = without;
			*limits = fewer;
		}
	}
	return best;
}

/*
 * With no log to write, pg_semijoin_stats gets only the first match's refusal.
 */
static SjTrial
keep_as_written(const SjRequest *request, SjVerdict verdict)
{
	SjVariant *first = request->written.variant;
	const SjMatchId *id = linitial(first->matches);

	first->tally.refusals[id->rewrite->feature] = verdict;
	return request->written;
}

static SjTrial
plan_best(SjRequest *request, SjLimits *limits)
{
	SjTrial best = sj_plan_variant(request, limits);
	SjTrial plain;

	if (count_unforced(best.variant) == 0)
		return best;

	best = drop_losing_matches(request, limits, best);
	limits->unforced = not_cheaper(request, &best, &request->written);
	if (count_unforced(best.variant) == list_length(best.variant->matches))
	{
		if (sj_beats(request, &best, &request->written))
			return best;
		if (!sj_log_active() && !any_rewrite_is_forced())
			return keep_as_written(request, SJ_REFUSE_COSTLIER);
	}

	plain = sj_plan_variant(request, limits);
	return sj_beats(request, &best, &plain) ? best : plain;
}

/* Which rewrites are still allowed, given the plan as written? */
static SjLimits
find_limits(SjRequest *request, bool forced)
{
	const SjTrial *written = &request->written;
	SjLimits limits = {.written = written->stmt,
					   .max_new_joins = SJ_MAX_NEW_JOINS};

	if (!can_afford_more(request, written))
	{
		limits.unforced.verdict = SJ_REFUSE_ALREADY_CHEAP;
		if (!forced && !sj_log_active())
			return (SjLimits){.all = limits.unforced};
		limits.unforced.why =
			psprintf("at a cost of %.2f, a second planning would not pay",
					 cost_of(request, written));
	}

	if (written->planning.switched_off || sj_has_hints(request->query_string))
		limits.all.verdict = SJ_REFUSE_HINTED;
	else if (sj_planned_by_another(written->stmt))
		limits.all.verdict = SJ_REFUSE_OTHER_PLANNER;
	else if (temp_file_limit >= 0)
		limits.all.verdict = SJ_REFUSE_TEMP_FILE_LIMIT;
	else if (IsInParallelMode()) /* which allows no subtransaction */
		limits.all.verdict = SJ_REFUSE_IN_PARALLEL;

	if (!forced)
		limits.max_new_joins = sj_affordable_joins(
			&request->budget, written->stmt, request->cursor_options);
	return limits;
}

/*
 * The first match may know of work that the plan's cost leaves out; see
 * unseen_cost.c.  That counts in total_cost while the variants are compared.
 */
static SjTrial
choose_among_matches(SjRequest *request)
{
	const SjMatchId *id = linitial(request->written.variant->matches);
	Plan *top = request->written.stmt->planTree;
	Cost estimate = top->total_cost;
	SjTrial best;
	SjLimits limits;

	request->unseen =
		sj_find_unseen_cost(id, request->written.stmt, request->cursor_options);
	top->total_cost += request->unseen.cost;
	request->budget.unseen = request->unseen.cost;
	limits = find_limits(request, any_rewrite_is_forced());

	/* Only the log needs the other matches, to refuse each. */
	if (limits.all.verdict == SJ_ACCEPT || sj_log_active())
		best = plan_best(request, &limits);
	else
		best = keep_as_written(request, limits.all.verdict);

	top->total_cost = estimate;
	return best;
}

/* Looks only through AND, OR and NOT. */
static bool
is_null_test(Node *node, SjFinder *finder)
{
	finder->skip_children = !IsA(node, BoolExpr) && !IsA(node, List);
	return IsA(node, NullTest) && ((NullTest *) node)->nulltesttype == IS_NULL;
}

static bool
writes_through_join(const Query *query)
{
	return (query->commandType == CMD_UPDATE ||
			query->commandType == CMD_DELETE) &&
		   list_length(query->jointree->fromlist) > 1;
}

/* Looks at the top level alone.  A wrong answer only costs time. */
static bool
is_likely_to_match(const Query *query)
{
	const RangeTblEntry *only =
		list_length(query->rtable) == 1 ? linitial(query->rtable) : NULL;

	check_stack_depth();
	if (query->commandType == CMD_INSERT)
		return false;
	return query->hasSubLinks || query->distinctClause != NIL ||
		   (query->groupClause != NIL && !query->hasAggs) ||
		   query->setOperations != NULL || writes_through_join(query) ||
		   (query->jointree != NULL &&
			sj_find_in_expr(query->jointree->quals, is_null_test, NULL)) ||
		   (only != NULL && only->rtekind == RTE_SUBQUERY &&
			is_likely_to_match(only->subquery));
}

/*
 * Might it have a semi or anti join?  A short join of plain tables would lose
 * time by the copy that our join needs, and seldom gains from that join.
 */
static bool
may_suit_our_join(const Query *query)
{
	ListCell *lc;

	foreach (lc, query->rtable)
	{
		RTEKind kind = lfirst_node(RangeTblEntry, lc)->rtekind;

		if (kind == RTE_SUBQUERY || kind == RTE_FUNCTION)
			return true;
	}
	return query->hasSubLinks || query->cteList != NIL ||
		   sj_feature_mode(SJ_BUILD_LEFT) == SJ_MODE_FORCE;
}

/*
 * sj_is_short() weighs every partition, which adds a few percent to the time of
 * planning them.  With so many, it is quicker to look for a match.
 */
#define MANY_PARTITIONS 100

/*
 * Checking a match takes longer than copying the statement.  So where one is
 * likely, a copy is planned first, and a cheap plan ends the matter.  Not so
 * for DELETE USING or UPDATE FROM: only the match can tell that a skewed join
 * key makes a cheap-looking one slow.
 */
static SjTrial
choose(SjRequest *request)
{
	Query *statement = request->statement;
	bool likely = is_likely_to_match(statement);
	SjVariant *first;

	if (likely && !writes_through_join(statement) && !sj_log_active() &&
		!any_rewrite_is_forced())
	{
		sj_plan_as_written(request, true);
		first = list_length(request->written.stmt->appendRelations) <
							MANY_PARTITIONS &&
						sj_is_short(&request->budget, request->written.stmt)
					? palloc0(sizeof(SjVariant))
					: sj_find_first_match(statement, true);
	}
	else
	{
		first = sj_find_first_match(statement, likely);
		sj_plan_as_written(request, likely || first->matches != NIL ||
										may_suit_our_join(statement));
	}

	request->written.variant = first;
	return first->matches != NIL ? choose_among_matches(request)
								 : request->written;
}

/*
 * Is the plan's cost far from its work?  Where the server hashes an EXISTS, it
 * still counts a run of it for each row.
 */
static bool
cost_may_mislead(PlannedStmt *stmt)
{
	ListCell *lc;

	if (sj_context->tally.applied != 0)
		return true;
	if (stmt->jitFlags == 0 ||
		sj_feature_mode(SJ_SUBQUERY_LOOKUP) == SJ_MODE_OFF)
		return false;
	foreach (lc, sj_plan_visits(stmt))
	{
		const SjSubplanUse *use = ((SjVisit *) lfirst(lc))->subplan;

		if (use != NULL && use->calls != NIL &&
			((SjSubplanCall *) linitial(use->calls))->subplan->useHashTable)
			return true;
	}
	return false;
}

/* Make a trial's plan ready to run, and leave its decisions in the log. */
static void
finish(const SjRequest *request, const SjTrial *trial, bool rewritten,
	   int stock_jit)
{
	const PlannedStmt *stock = request->stock.stmt;

	sj_add_decisions(trial->decisions, &trial->tally);
	if (!trial->planning.switched_off)
		sj_attach(trial->stmt, stock, rewritten);
	if (!trial->planning.switched_off && cost_may_mislead(trial->stmt))
		sj_choose_jit(trial->stmt, stock_jit, stock->queryId,
					  request->query_string);
	sj_stamp_plan(trial->stmt);
	trial->stmt->transientPlan |= sj_context->transient_plan;
}

/* Whatever invalidates stock's plan also invalidates the check of ours. */
static void
share_dependencies(PlannedStmt *ours, const PlannedStmt *stock)
{
	ListCell *lc;

	foreach (lc, sj_context->functions)
		sj_depend_on_function(ours, lfirst_oid(lc));
	if (ours == stock)
		return;
	ours->relationOids = list_concat(ours->relationOids, stock->relationOids);
	ours->invalItems = list_concat(ours->invalItems, stock->invalItems);
	ours->transientPlan |= stock->transientPlan;
	ours->dependsOnRole |= stock->dependsOnRole;
}

PlannedStmt *
sj_plan_best_variant(planner_hook_type next, Query *parse,
					 const char *query_string, int cursor_options,
					 ParamListInfo params)
{
	SjRequest request = {
		next,		  parse,
		query_string, cursor_options,
		params,		  sj_may_be_stopped(query_string, cursor_options)};
	SjTrial best = choose(&request);
	PlannedStmt *stock = request.stock.stmt;
	int stock_jit = stock->jitFlags;
	bool rewritten = best.stmt != request.written.stmt;
	List *fallback = sj_fallback_conditions(
		best.stmt, stock, rewritten || best.planning.trusts_key,
		best.checked.startup_values, cursor_options);

	if (fallback != NIL)
	{
		finish(&request, &request.stock, false, stock_jit);
		sj_take_decisions(&request.stock.tally);
		sj_stats_mark_plan(stock, request.stock.tally.applied);
	}

	sj_add_decisions(best.variant->decisions, &best.variant->tally);
	finish(&request, &best, rewritten, stock_jit);
	sj_stats_mark_plan(best.stmt, sj_context->tally.applied);
	if (rewritten)
	{
		best.stmt->queryId = stock->queryId;
		sj_label_plan(best.stmt, best.variant->rewrites);
	}
	if (fallback != NIL)
		sj_add_fallback(best.stmt, stock, fallback);
	share_dependencies(best.stmt, stock);
	return best.stmt;
}
