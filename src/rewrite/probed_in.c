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
#include "catalog/pg_index.h"
#include "nodes/nodeFuncs.h"
#include "parser/parsetree.h"

#include "analyze/correlation.h"
#include "analyze/effects.h"
#include "analyze/shapes.h"
#include "analyze/statistics.h"
#include "analyze/tables.h"
#include "common/finder.h"
#include "rewrite/any_all.h"
#include "rewrite/candidates.h"
#include "rewrite/rewrites.h"
#include "rewrite/subplan_gain.h"

/* Hashing fewer takes about as long as a second planning. */
#define MIN_HASHED_ROWS 5000

typedef struct ProbeSearch
{
	SjQueryLevel *level;
	List *matches;
} ProbeSearch;

/* Does an index begin with this column? */
static bool
is_indexed(const RangeTblEntry *rte, AttrNumber column)
{
	ListCell *lc;

	foreach (lc, sj_indexes_of(rte))
		if (((Form_pg_index) GETSTRUCT((HeapTuple) lfirst(lc)))
				->indkey.values[0] == column)
			return true;
	return false;
}

/* Is it "column IN (SELECT indexed column FROM large table WHERE ...)"? */
static bool
is_candidate(SjQueryLevel *subquery)
{
	const SubLink *sublink = subquery->sublink;
	RangeTblEntry *table = sj_level_table(subquery);
	Var *output = (Var *) sj_sublink_output(sublink);

	/* With NOT it would be NOT IN, so its operator is an equality. */
	return sj_is_not_in(sublink, true) && is_opclause(sublink->testexpr) &&
		   IsA(sj_strip_relabels(get_leftop(sublink->testexpr)), Var) &&
		   sj_order_is_needless(subquery) && !sj_is_correlated(subquery) &&
		   IsA(output, Var) && output->varlevelsup == 0 &&
		   rt_fetch(output->varno, subquery->query->rtable) == table &&
		   sj_table_rows(table) >= MIN_HASHED_ROWS &&
		   is_indexed(table, output->varattno);
}

static bool
add_probed_in(Node *node, SjFinder *finder)
{
	ProbeSearch *search = finder->arg;
	SjQueryLevel *level = search->level;
	SjQueryLevel *subquery;
	SjAnyAll *in;

	finder->skip_children = !is_andclause(node) && !is_orclause(node);
	if (!IsA(node, SubLink) || ((SubLink *) node)->subLinkType != ANY_SUBLINK)
		return false;
	subquery = sj_level_of_sublink(level, (SubLink *) node);
	if (!is_candidate(subquery))
		return false;

	in = palloc0(sizeof(SjAnyAll));
	sj_init_any_all(in, NULL, subquery, false);
	in->join.match.new_joins = 0;

	/* The condition's cost changes, and with it its place among the quals. */
	if (!sj_is_repeatable(subquery, subquery->query) ||
		sj_has_effects(level, level->query->jointree))
		in->join.match.verdict = SJ_REFUSE_VOLATILE;
	search->matches = lappend(search->matches, in);
	return false;
}

/* With one condition alone, all rows of FROM reach the subquery. */
static List *
find_probed_ins(SjQueryLevel *level)
{
	ProbeSearch search = {level};
	ListCell *lc;

	if (level->sublinks == NIL || list_length(level->scope.conditions) < 2)
		return NIL;
	foreach (lc, level->scope.conditions)
	{
		Node *condition = ((SjCondition *) lfirst(lc))->expr;

		if (is_orclause(condition))
			sj_find_in_expr(condition, add_probed_in, &search);
	}
	return search.matches;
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
