/*
 * or_keys.c
 *		Splits an EXISTS or a NOT EXISTS whose keys stand under OR.
 *
 *		NOT EXISTS (SELECT FROM r WHERE c AND (r.x = l.x OR r.y = l.y))
 *
 * has no key to hash.  No row passes either arm exactly if none passes each:
 *
 *		NOT EXISTS (SELECT FROM r WHERE c AND r.x = l.x) AND
 *		NOT EXISTS (SELECT FROM r WHERE c AND r.y = l.y)
 *
 * Semi joins cannot stand under OR, so EXISTS gets left joins throughout:
 *
 *		l LEFT JOIN (SELECT DISTINCT x FROM r WHERE c) m ON m.x = l.x
 *		  LEFT JOIN (SELECT DISTINCT y FROM r WHERE c) n ON n.y = l.y
 *		WHERE m.x IS NOT NULL OR n.y IS NOT NULL
 */
#include "postgres.h"

#include "miscadmin.h"
#include "nodes/makefuncs.h"
#include "nodes/nodeFuncs.h"
#include "optimizer/optimizer.h"
#include "parser/parse_clause.h"
#include "rewrite/rewriteManip.h"
#include "utils/lsyscache.h"
#include "utils/typcache.h"

#include "analyze/build.h"
#include "analyze/correlation.h"
#include "analyze/effects.h"
#include "analyze/row_marks.h"
#include "analyze/shapes.h"
#include "common/compat.h"
#include "rewrite/build/range_table.h"
#include "rewrite/build/subquery_join.h"
#include "rewrite/rewrites.h"

typedef struct OrKeys
{
	SjSubqueryJoin join;
	SjCondition *alternatives; /* the subquery's condition that is the OR */
	List *arms;
} OrKeys;

/* Which operand of a join key is the outer one, or -1 if it is no key. */
static int
outer_side(Node *condition)
{
	int side = sj_outer_operand(condition);

	return side >= 0 && contain_vars_of_level(
							list_nth(((OpExpr *) condition)->args, 1 - side), 0)
			   ? side
			   : -1;
}

/* In a key, NULL may also equal NULL. */
static bool
is_key(Node *condition)
{
	OpExpr equality;

	if (!is_notclause(condition) ||
		!IsA(get_notclausearg(condition), DistinctExpr))
		return outer_side(condition) >= 0;

	equality = *(OpExpr *) get_notclausearg(condition);
	NodeSetTag(&equality, T_OpExpr);
	return outer_side((Node *) &equality) >= 0;
}

static bool
has_key(List *conjuncts)
{
	ListCell *lc;

	foreach (lc, conjuncts)
		if (is_key(lfirst(lc)))
			return true;
	return false;
}

/* The parser makes an array of "r.x IN (l.a, l.b)".  Returns the equalities. */
static List *
arms_of_list(ScalarArrayOpExpr *search)
{
	ArrayExpr *array =
		(ArrayExpr *) sj_strip_array_relabels(lsecond(search->args));
	Oid type = get_base_element_type(exprType(lsecond(search->args)));
	List *arms = NIL;
	ListCell *lc;

	if (!search->useOr || !IsA(array, ArrayExpr) || array->multidims ||
		array->elements == NIL || checkExprHasSubLink((Node *) search))
		return list_make1(search);

	foreach (lc, array->elements)
		arms = lappend(arms,
					   sj_make_comparison(
						   search->opno, copyObjectImpl(linitial(search->args)),
						   sj_relabel(copyObjectImpl(lfirst(lc)), type),
						   search->inputcollid));
	return arms;
}

static List *
arms_of(Node *condition)
{
	List *written = is_orclause(condition) ? ((BoolExpr *) condition)->args
										   : list_make1(condition);
	List *arms = NIL;
	ListCell *lc;

	foreach (lc, written)
		arms = IsA(lfirst(lc), ScalarArrayOpExpr)
				   ? list_concat(arms, arms_of_list(lfirst(lc)))
				   : lappend(arms, lfirst(lc));
	return arms;
}

/* Is it an OR with a key in each arm? */
static bool
has_alternative_keys(List *arms)
{
	ListCell *lc;

	foreach (lc, arms)
		if (list_length(arms) < 2 || !has_key(sj_conjuncts(lfirst(lc))))
			return false;
	return true;
}

/* The planner finds a key that stands alone, or that every arm repeats. */
static bool
has_common_key(List *arms)
{
	List *common = sj_conjuncts(linitial(arms));
	ListCell *lc;

	for_each_from (lc, arms, 1)
		common = list_intersection(common, sj_conjuncts(lfirst(lc)));
	return has_key(common);
}

/* The item of the FROM list with all that an arm reads there, or NULL. */
static ListCell *
from_item_of(const Query *query, Node *arm)
{
	Bitmapset *tables = NULL;
	ListCell *lc;

	foreach (lc, pull_vars_of_level(arm, 1))
		tables = bms_add_member(tables, (int) lfirst_node(Var, lc)->varno);
	foreach (lc, query->jointree->fromlist)
		if (bms_is_subset(tables, sj_jointree_members(lfirst(lc))))
			return lc;
	return NULL;
}

/*
 * Is the arm just a key, on one item of the FROM list?  It must also agree with
 * DISTINCT, or a row could match two of the values that remain, or none.
 */
static bool
can_be_left_joined(const Query *query, Node *arm)
{
	const OpExpr *key = (OpExpr *) arm;
	int side = outer_side(arm);
	Node *inner;
	Oid equality;

	if (side < 0 || checkExprHasSubLink(arm) ||
		from_item_of(query, arm) == NULL)
		return false;

	inner = list_nth(key->args, 1 - side);
	equality = lookup_type_cache(exprType(inner), TYPECACHE_EQ_OPR)->eq_opr;
	return OidIsValid(equality) && exprCollation(inner) == key->inputcollid &&
		   equality_ops_are_compatible(key->opno, equality);
}

/* For EXISTS, each arm must be just a key, and nothing else correlated. */
static SjVerdict
check_left_joins(OrKeys *keys)
{
	SjQueryLevel *level = keys->join.match.level;
	ListCell *lc;

	if (sj_joins_get_row_marks(level))
		return SJ_REFUSE_ROW_MARK;
	if (keys->join.condition->home != &level->query->jointree->quals ||
		list_length(sj_correlations(keys->join.subquery)) > 1)
		return SJ_REFUSE_MORE_THAN_KEYS;
	foreach (lc, keys->arms)
		if (!can_be_left_joined(level->query, lfirst(lc)))
			return SJ_REFUSE_MORE_THAN_KEYS;
	return SJ_ACCEPT;
}

/*
 * The OR of an EXISTS that is to be split, unless the join has a key already.
 */
static SjCondition *
find_candidate(const SjQueryLevel *level)
{
	SjCondition *found = NULL;
	ListCell *lc;

	if (!sj_is_sublink(level, EXISTS_SUBLINK) || level->condition == NULL ||
		!sj_planner_simplifies_exists(level->query))
		return NULL;

	foreach (lc, level->scope.conditions)
		if (found == NULL &&
			has_alternative_keys(arms_of(((SjCondition *) lfirst(lc))->expr)))
			found = lfirst(lc);
	foreach (lc, found != NULL ? level->scope.conditions : NIL)
		if (has_common_key(arms_of(((SjCondition *) lfirst(lc))->expr)))
			return NULL;
	return found;
}

/* Is it within another such EXISTS?  Copies of copies would multiply. */
static bool
may_be_copied(const SjQueryLevel *level)
{
	for (; level != NULL; level = level->parent)
	{
		CHECK_FOR_INTERRUPTS();
		if (find_candidate(level) != NULL)
			return true;
	}
	return false;
}

/*
 * As written it is a join already, so sj_check_subquery_join() is not needed.
 */
static SjVerdict
check_or_keys(OrKeys *keys)
{
	SjQueryLevel *level = keys->join.match.level;
	SjQueryLevel *subquery = keys->join.subquery;

	if (may_be_copied(level))
		return SJ_REFUSE_TOO_MANY_JOINS;
	if (sj_has_effects(level, level->query->jointree))
		return SJ_REFUSE_VOLATILE;
	if (!sj_is_repeatable(level, subquery->sublink))
		return SJ_REFUSE_READ_TWICE;
	if (sj_is_correlated_in_from(subquery) || sj_is_correlated_in_on(subquery))
		return SJ_REFUSE_COMPLEX_CORRELATION;
	return keys->join.anti ? SJ_ACCEPT : check_left_joins(keys);
}

static List *
find_or_keys(SjQueryLevel *level)
{
	List *matches = NIL;
	ListCell *lc;

	foreach (lc, level->sublinks)
	{
		SjQueryLevel *subquery = lfirst(lc);
		SjCondition *alternatives = find_candidate(subquery);
		OrKeys *keys;

		CHECK_FOR_INTERRUPTS();
		if (alternatives == NULL)
			continue;

		keys = palloc0(sizeof(OrKeys));
		sj_init_subquery_join(&keys->join, subquery->condition, subquery,
							  subquery->negated);
		keys->alternatives = alternatives;
		keys->arms = arms_of(alternatives->expr);
		keys->join.match.new_joins = list_length(keys->arms) - 1;
		keys->join.match.verdict = check_or_keys(keys);
		matches = lappend(matches, keys);
	}
	return matches;
}

/* A copy of the subquery, with one arm or nothing in the place of the OR. */
static Query *
copy_with(const OrKeys *keys, Node *arm)
{
	SjQueryLevel *subquery = keys->join.subquery;

	keys->alternatives->expr = arm;
	sj_store_conditions(subquery);
	return copyObject(subquery->query);
}

/* Join the arm's distinct inner values, and return the test for a match. */
static Node *
left_join_arm(const OrKeys *keys, Node *arm)
{
	Query *query = keys->join.match.level->query;
	Query *subquery = copy_with(keys, NULL);
	ListCell *item = from_item_of(query, arm);
	OpExpr *key = copyObjectImpl(arm);
	int side = outer_side(arm);
	ListCell *inner = list_nth_cell(key->args, 1 - side);
	TargetEntry *output =
		makeTargetEntry(lfirst(inner), 1, pstrdup("key"), false);
	Var *column;

	subquery->targetList = list_make1(output);
	subquery->distinctClause = transformDistinctClause(
		make_parsestate(NULL), &subquery->targetList, NIL, false);
	query->rtable =
		lappend(query->rtable, sj_make_subquery_rte(subquery, "matches"));
	column = makeVarFromTargetEntry(list_length(query->rtable), output);

	IncrementVarSublevelsUp(list_nth(key->args, side), -1, 1);
	lfirst(inner) = copyObject(column);
	lfirst(item) = sj_add_left_join(query, lfirst(item), (int) column->varno,
									(Node *) key);
	sj_add_nulling_join(column, ((JoinExpr *) lfirst(item))->rtindex);
	return sj_make_not_null(column);
}

static void
apply_or_keys(SjMatch *match, SjNeeds *needs)
{
	OrKeys *keys = (OrKeys *) match;
	Query *query = keys->join.subquery->query;
	List *tests = NIL;
	ListCell *lc;

	/*
	 * This makes inner the outer joins whose NULLs the OR rejects.  That
	 * changes the varnullingrels in the OR, but not in the arms copied from it
	 * earlier.
	 */
	sj_store_conditions(keys->join.subquery);
	keys->arms = arms_of(keys->alternatives->expr);

	/* The planner ignores these under EXISTS. */
	query->targetList = query->sortClause = query->distinctClause = NIL;
	query->limitCount = NULL;

	foreach (lc, keys->arms)
		tests = lappend(tests,
						keys->join.anti
							? sj_make_exists(copy_with(keys, lfirst(lc)), true)
							: left_join_arm(keys, lfirst(lc)));
	keys->join.condition->expr =
		(Node *) (keys->join.anti ? make_ands_explicit(tests)
								  : make_orclause(tests));
}

const SjRewrite sj_or_keys_rewrite = {
	.feature = SJ_REWRITE_TO_SEMIJOIN,
	.spelling = "OR between keys",
	.result = "one join for each key",
	.handles = SJ_TRAITS_AROUND_CONDITION,
	.find = find_or_keys,
	.apply = apply_or_keys,
};
