/*
 * late_subquery.c
 *		Lets a costly subquery wait until joins have dropped their rows.
 *
 *		FROM t JOIN s ON ... WHERE (SELECT ... t.id) > 12
 *
 * becomes
 *
 *		FROM t JOIN s ON ..., LATERAL (SELECT t.id OFFSET 0) late
 *		WHERE (SELECT ... late.id) > 12
 *
 * The server tests a condition on one table at that table's scan, whatever it
 * costs.  It then reads the table through an index, only to test fewer rows. As
 * a condition on a table of one row, it takes its place in the join order.
 */
#include "postgres.h"

#include "nodes/makefuncs.h"
#include "nodes/nodeFuncs.h"
#include "parser/parsetree.h"

#include "analyze/build.h"
#include "analyze/effects.h"
#include "analyze/statistics.h"
#include "common/compat.h"
#include "common/finder.h"
#include "nodes/join.h"
#include "plantree/visits.h"
#include "plantree/walk.h"
#include "rewrite/rewrites.h"

/* Fewer runs of a subquery take about as long as a second planning. */
#define MIN_TABLE_ROWS 10000

/* All such conditions on one table. */
typedef struct LateSubquery
{
	SjMatch match;
	List *conditions; /* SjCondition */
	List *columns;	  /* each Var in them that belongs to their level */
	bool is_correlated;
	char *alias; /* of the table of one row, once there is one */
} LateSubquery;

/* Stops at any Var but a user column of the first one's table. */
static bool
note_column(Node *node, SjFinder *finder)
{
	LateSubquery *late = finder->arg;
	Var *var = (Var *) node;

	if (!IsA(node, Var) || var->varlevelsup != finder->depth)
		return false;
	late->is_correlated |= finder->depth > 0;
	late->columns = lappend(late->columns, var);
	return var->varattno <= 0 ||
		   var->varno != linitial_node(Var, late->columns)->varno;
}

/* The planner makes a join of it, if it can. */
static bool
is_existence_test(Node *condition)
{
	if (is_notclause(condition))
		condition = (Node *) get_notclausearg(condition);
	return IsA(condition, SubLink) &&
		   (((SubLink *) condition)->subLinkType == EXISTS_SUBLINK ||
			((SubLink *) condition)->subLinkType == ANY_SUBLINK);
}

static bool
has_join(const SjQueryLevel *level)
{
	ListCell *lc;

	foreach (lc, level->scope.conditions)
		if (is_existence_test(((SjCondition *) lfirst(lc))->expr))
			return true;
	return bms_membership(level->scope.tables) == BMS_MULTIPLE;
}

static List *
add_match(List *matches, const LateSubquery *late)
{
	ListCell *lc;

	foreach (lc, matches)
	{
		LateSubquery *other = lfirst(lc);

		if (other->match.table != late->match.table)
			continue;
		other->conditions = list_concat(other->conditions, late->conditions);
		other->columns = list_concat(other->columns, late->columns);
		return matches;
	}
	return lappend(matches, memcpy(palloc(sizeof(*late)), late, sizeof(*late)));
}

static List *
find_late_subqueries(SjQueryLevel *level)
{
	List *matches = NIL;
	ListCell *lc;

	if (level->sublinks == NIL || level->scope.reduced_joins != NIL ||
		level->query->commandType != CMD_SELECT || !has_join(level))
		return NIL;
	foreach (lc, level->scope.conditions)
	{
		LateSubquery late = {{.level = level, .new_joins = 1}};
		SjCondition *condition = lfirst(lc);
		int table;

		if (is_existence_test(condition->expr) ||
			sj_find_in_query(condition->expr, note_column, &late, 0) ||
			!late.is_correlated)
			continue;
		table = (int) linitial_node(Var, late.columns)->varno;
		late.match.table = rt_fetch(table, level->query->rtable);
		if (!bms_is_member(table, level->scope.tables) ||
			late.match.table->rtekind != RTE_RELATION ||
			sj_table_rows(late.match.table) < MIN_TABLE_ROWS)
			continue;

		if (sj_has_effects(level, level->query->jointree))
			late.match.verdict = SJ_REFUSE_VOLATILE;
		late.conditions = list_make1(condition);
		matches = add_match(matches, &late);
	}
	return matches;
}

/* The number of the subquery's column that returns this one. */
static AttrNumber
pass_column(Query *subquery, const Var *column)
{
	Var *outer = copyObject(unconstify(Var *, column));
	AttrNumber number = (AttrNumber) (list_length(subquery->targetList) + 1);
	ListCell *lc;

	foreach (lc, subquery->targetList)
	{
		TargetEntry *entry = lfirst(lc);

		if (((Var *) entry->expr)->varattno == column->varattno)
			return entry->resno;
	}
	outer->varlevelsup = 1;
	subquery->targetList =
		lappend(subquery->targetList,
				makeTargetEntry((Expr *) outer, number,
								psprintf("column%d", number), false));
	return number;
}

static void
apply_late_subquery(SjMatch *match, SjNeeds *needs)
{
	LateSubquery *late = (LateSubquery *) match;
	Query *query = match->level->query;
	Query *subquery = sj_make_select();
	RangeTblRef *ref = makeNode(RangeTblRef);
	RangeTblEntry *entry;
	ListCell *lc;

	ref->rtindex = list_length(query->rtable) + 1;
	foreach (lc, late->columns)
	{
		Var *column = lfirst(lc);

		column->varattno = column->varattnosyn = pass_column(subquery, column);
		column->varnosyn = ref->rtindex;
		column->varno = ref->rtindex;
	}

	subquery->limitOffset = (Node *) sj_make_bigint(0);
	subquery->limitOption = LIMIT_OPTION_COUNT;
	late->alias = psprintf("late_%d", ref->rtindex);
	entry = sj_make_subquery_rte(subquery, late->alias);
	entry->lateral = true;
	query->rtable = lappend(query->rtable, entry);
	query->jointree->fromlist = lappend(query->jointree->fromlist, ref);

	foreach (lc, late->conditions)
	{
		SjCondition *condition = lfirst(lc);
		Node *expr = condition->expr;

		condition->expr = NULL;
		sj_add_condition(match->level, expr);
	}
}

static bool
scans_alias(const PlannedStmt *stmt, const Plan *plan, const char *alias)
{
	Index relid = sj_scanned_relid(plan);

	return relid != 0 &&
		   strcmp(rt_fetch(relid, stmt->rtable)->eref->aliasname, alias) == 0;
}

/* Is each of the plan's rows made from another row of the table? */
static bool
repeats_no_row(const PlannedStmt *stmt, Plan *plan, const RangeTblEntry *table)
{
	while (sj_is_core_join(plan) || sj_is_join_plan(plan) || IsA(plan, Sort) ||
		   IsA(plan, Gather) || IsA(plan, Append))
	{
		const Join *join = (const Join *) plan;

		if (sj_plan_children(plan) == NIL ||
			(sj_is_core_join(plan) && join->jointype != JOIN_SEMI &&
			 join->jointype != JOIN_ANTI &&
			 !(join->inner_unique &&
			   (join->jointype == JOIN_INNER || join->jointype == JOIN_LEFT))))
			return false;
		plan = linitial(sj_plan_children(plan));
	}
	return scans_alias(stmt, plan, table->eref->aliasname);
}

/* A join that repeats rows may have a hundred times the estimated number. */
static SjVerdict
check_gain(const SjMatch *match, PlannedStmt *written, PlannedStmt *rewritten)
{
	const char *alias = ((const LateSubquery *) match)->alias;
	ListCell *lc;

	foreach (lc, rewritten != NULL ? sj_plan_visits(rewritten) : NIL)
	{
		const SjVisit *visit = lfirst(lc);

		if (!scans_alias(rewritten, visit->plan, alias))
			continue;
		while (visit->parent != NULL && !sj_is_loop_inner(visit))
			visit = visit->parent;
		if (visit->parent == NULL ||
			!repeats_no_row(rewritten, outerPlan(visit->parent->plan),
							match->table))
			return SJ_REFUSE_COSTLIER;
	}
	return SJ_ACCEPT;
}

const SjRewrite sj_late_subquery_rewrite = {
	.feature = SJ_REWRITE_TO_SEMIJOIN,
	.spelling = "condition with a subquery",
	.result = "a test after the joins",
	.handles = 0,
	.find = find_late_subqueries,
	.apply = apply_late_subquery,
	.check_gain = check_gain,
};
