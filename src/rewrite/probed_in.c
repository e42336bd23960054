/*
 * probed_in.c
 *		Lets a few outer rows probe the index of an IN under OR.
 *
 *		a OR x IN (SELECT y FROM r)		a OR EXISTS (SELECT FROM r WHERE y = x)
 *
 * The server always reads all of the first, even for ten outer rows.  For the
 * second it chooses between that and a probe for each row.  EXISTS is never
 * NULL, which makes no difference beneath AND and OR in a condition.
 */
#include "postgres.h"

#include "access/htup_details.h"
#include "access/table.h"
#include "miscadmin.h"
#include "nodes/nodeFuncs.h"
#include "optimizer/optimizer.h"
#include "parser/parsetree.h"
#include "utils/rel.h"
#include "utils/syscache.h"

#include "analyze/columns.h"
#include "analyze/effects.h"
#include "analyze/tables.h"
#include "rewrite/any_all.h"
#include "rewrite/rewrites.h"
#include "rewrite/subplan_gain.h"

/* Hashing fewer takes about as long as a second planning. */
#define MIN_HASHED_ROWS 5000

/* Does an index begin with this column? */
static bool
is_indexed(const RangeTblEntry *rte, AttrNumber column)
{
	Relation table = table_open(rte->relid, NoLock);
	List *indexes = RelationGetIndexList(table);
	ListCell *lc;

	table_close(table, NoLock);
	foreach (lc, indexes)
	{
		HeapTuple index =
			SearchSysCacheCopy1(INDEXRELID, ObjectIdGetDatum(lfirst_oid(lc)));

		if (index != NULL &&
			((Form_pg_index) GETSTRUCT(index))->indkey.values[0] == column)
			return true;
	}
	return false;
}

/* Is it "column IN (SELECT indexed column FROM large table WHERE ...)"? */
static bool
is_candidate(const SjQueryLevel *subquery)
{
	const SubLink *sublink = subquery->sublink;
	RangeTblEntry *table = sj_level_table(subquery);
	Var *output;

	if (table == NULL || table->rtekind != RTE_RELATION ||
		!sj_is_not_in(sublink, true) || !is_opclause(sublink->testexpr) ||
		!IsA(sj_strip_relabels(get_leftop(sublink->testexpr)), Var) ||
		!sj_order_is_needless(subquery) ||
		contain_vars_of_level(sublink->subselect, 1))
		return false;

	output =
		(Var *) linitial_node(TargetEntry, subquery->query->targetList)->expr;
	return IsA(output, Var) && output->varlevelsup == 0 &&
		   rt_fetch(output->varno, subquery->query->rtable) == table &&
		   sj_table_rows(table) >= MIN_HASHED_ROWS &&
		   is_indexed(table, output->varattno);
}

static SjMatch *
match_in(SjCondition *condition, SjQueryLevel *subquery)
{
	SjAnyAll *in = palloc0(sizeof(SjAnyAll));
	SjMatch *match = &in->join.match;

	sj_init_any_all(in, condition, subquery, false);
	match->new_joins = 0;

	/* The condition's cost changes, and with it its place among the others. */
	if (!sj_is_repeatable(subquery, (Node *) subquery->query) ||
		sj_has_effects(match->level, (Node *) match->level->query->jointree))
		match->verdict = SJ_REFUSE_VOLATILE;
	return match;
}

static List *
match_arms(SjQueryLevel *level, SjCondition *condition, Node *arm)
{
	List *matches = NIL;
	ListCell *lc;

	check_stack_depth();
	CHECK_FOR_INTERRUPTS();
	if (is_andclause(arm) || is_orclause(arm))
	{
		foreach (lc, ((BoolExpr *) arm)->args)
			matches =
				list_concat(matches, match_arms(level, condition, lfirst(lc)));
	}
	else if (IsA(arm, SubLink) && ((SubLink *) arm)->subLinkType == ANY_SUBLINK)
	{
		SjQueryLevel *subquery = sj_level_of_sublink(level, (SubLink *) arm);

		if (is_candidate(subquery))
			matches = list_make1(match_in(condition, subquery));
	}
	return matches;
}

/* With one condition alone, all rows of FROM reach the subquery. */
static List *
find_probed_ins(SjQueryLevel *level)
{
	List *conditions = sj_subquery_conditions(level);
	List *matches = NIL;
	ListCell *lc;

	foreach (lc, list_length(conditions) > 1 ? conditions : NIL)
	{
		SjCondition *condition = lfirst(lc);

		if (is_orclause(condition->expr))
			matches = list_concat(
				matches, match_arms(level, condition, condition->expr));
	}
	return matches;
}

static void
apply_probed_in(SjMatch *match, SjNeeds *needs)
{
	SjAnyAll *in = (SjAnyAll *) match;
	SjQueryLevel *subquery = in->join.subquery;

	sj_add_condition(subquery, linitial(sj_make_join_conjuncts(in)));
	sj_gather_correlation(subquery);
	subquery->sublink->subLinkType = EXISTS_SUBLINK;
	subquery->sublink->testexpr = NULL;
	subquery->sublink->operName = NIL;
}

static SjVerdict
check_gain(const SjMatch *match, PlannedStmt *written, PlannedStmt *rewritten)
{
	Plan *hashed = sj_largest_subplan_of(written, match->table);

	return hashed != NULL && hashed->plan_rows >= MIN_HASHED_ROWS
			   ? SJ_ACCEPT
			   : SJ_REFUSE_ALREADY_HASHED;
}

const SjRewrite sj_probed_in_rewrite = {
	.feature = SJ_KEYS_TO_INDEX,
	.spelling = "IN under OR",
	.result = "index probes",
	.handles = SJ_TRAITS_AROUND_CONDITION,
	.find = find_probed_ins,
	.apply = apply_probed_in,
	.check_gain = check_gain,
};
