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

#include "catalog/pg_type.h"
#include "miscadmin.h"
#include "nodes/makefuncs.h"
#include "nodes/nodeFuncs.h"
#include "optimizer/optimizer.h"
#include "rewrite/rewriteManip.h"
#include "utils/lsyscache.h"
#include "utils/typcache.h"

#include "analyze/build.h"
#include "analyze/columns.h"
#include "analyze/effects.h"
#include "analyze/equality.h"
#include "analyze/row_marks.h"
#include "rewrite/build/key_join.h"
#include "rewrite/build/subquery_join.h"
#include "rewrite/rewrites.h"

typedef struct OrKeys
{
	SjSubqueryJoin join;
	SjCondition *alternatives; /* the subquery's condition that is the OR */
	List *arms;
} OrKeys;

/* Which operand of a hashable equality is the outer one, or -1 if not a key. */
static int
outer_side(Node *condition)
{
	OpExpr *op = (OpExpr *) condition;

	if (!is_opclause(condition) || !sj_may_hash(op))
		return -1;

	for (int side = 0; side < 2; side++)
	{
		Node *outer = list_nth(op->args, side);
		Node *inner = list_nth(op->args, 1 - side);

		if (contain_vars_of_level(outer, 1) &&
			!contain_vars_of_level(outer, 0) &&
			contain_vars_of_level(inner, 0) && !contain_vars_of_level(inner, 1))
			return side;
	}
	return -1;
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
has_key(Node *condition)
{
	List *conjuncts = sj_conjuncts(condition);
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
	{
		Expr *arm = make_opclause(search->opno, BOOLOID, false,
								  copyObjectImpl(linitial(search->args)),
								  sj_relabel(copyObjectImpl(lfirst(lc)), type),
								  InvalidOid, search->inputcollid);

		set_opfuncid((OpExpr *) arm);
		arms = lappend(arms, arm);
	}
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

static bool
has_key_in_each_arm(Node *condition)
{
	List *arms = arms_of(condition);
	ListCell *lc;

	foreach (lc, arms)
		if (!has_key(lfirst(lc)))
			return false;
	return list_length(arms) > 1;
}

/* The planner finds a key that every arm repeats. */
static bool
arms_share_key(List *arms)
{
	List *shared = sj_conjuncts(linitial(arms));
	ListCell *lc;

	foreach (lc, arms)
	{
		CHECK_FOR_INTERRUPTS();
		shared = list_intersection(shared, sj_conjuncts(lfirst(lc)));
	}
	return shared != NIL && has_key((Node *) make_ands_explicit(shared));
}

/* The OR to split, or NULL if there is none or the join has a key already. */
static SjCondition *
find_alternatives(const SjQueryLevel *subquery)
{
	SjCondition *found = NULL;
	ListCell *lc;

	foreach (lc, subquery->scope.conditions)
	{
		SjCondition *condition = lfirst(lc);

		if (found == NULL && has_key_in_each_arm(condition->expr))
			found = condition;
	}
	if (found == NULL || arms_share_key(arms_of(found->expr)))
		return NULL;

	foreach (lc, subquery->scope.conditions)
		if (has_key(((SjCondition *) lfirst(lc))->expr))
			return NULL;
	return found;
}

/* An arm's outer value, as an expression of the level around the subquery. */
static Node *
outer_value(Node *arm)
{
	Node *value = copyObject(list_nth(((OpExpr *) arm)->args, outer_side(arm)));

	IncrementVarSublevelsUp(value, -1, 1);
	return value;
}

/* Is it just a key, whose outer value one item of the FROM list provides? */
static bool
can_be_left_joined(const OrKeys *keys, Node *arm)
{
	Query *query = keys->join.match.level->query;

	return outer_side(arm) >= 0 && !checkExprHasSubLink(arm) &&
		   keys->join.condition->home == &query->jointree->quals &&
		   sj_from_item_of(query, outer_value(arm)) != NULL;
}

/* Else a row could match two of the values that DISTINCT leaves, or none. */
static bool
agrees_with_distinct(Node *arm)
{
	OpExpr *key = (OpExpr *) arm;
	Node *inner = list_nth(key->args, 1 - outer_side(arm));
	Oid equality = lookup_type_cache(exprType(inner), TYPECACHE_EQ_OPR)->eq_opr;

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

	foreach (lc, keys->arms)
		if (!can_be_left_joined(keys, lfirst(lc)) ||
			!agrees_with_distinct(lfirst(lc)))
			return SJ_REFUSE_MORE_THAN_KEYS;
	foreach (lc, keys->join.subquery->scope.conditions)
		if (lfirst(lc) != keys->alternatives &&
			contain_vars_of_level(((SjCondition *) lfirst(lc))->expr, 1))
			return SJ_REFUSE_MORE_THAN_KEYS;
	return SJ_ACCEPT;
}

/* The OR of a level that is to be split, or NULL. */
static SjCondition *
find_candidate(const SjQueryLevel *level)
{
	if (level->sublink == NULL ||
		level->sublink->subLinkType != EXISTS_SUBLINK ||
		level->condition == NULL || !sj_planner_simplifies_exists(level->query))
		return NULL;
	return find_alternatives(level);
}

/* Copies of copies would multiply. */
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

/* As written it is a join already, of the same tables. */
static SjVerdict
check_or_keys(OrKeys *keys)
{
	SjQueryLevel *level = keys->join.match.level;
	SjQueryLevel *subquery = keys->join.subquery;

	if (may_be_copied(level))
		return SJ_REFUSE_TOO_MANY_JOINS;
	if (sj_has_effects(level, (Node *) level->query->jointree))
		return SJ_REFUSE_VOLATILE;
	if (!sj_is_repeatable(level, (Node *) subquery->sublink))
		return SJ_REFUSE_READ_TWICE;
	if (sj_is_correlated_in_from(subquery) ||
		contain_vars_of_level((Node *) subquery->query->jointree->fromlist, 1))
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

/* Returns the condition that the arm has a match. */
static Node *
left_join_arm(const OrKeys *keys, Node *arm)
{
	OpExpr *key = copyObjectImpl(arm);
	int side = outer_side((Node *) key);

	list_nth_cell(key->args, side)->ptr_value = outer_value((Node *) key);
	return sj_add_key_join(keys->join.match.level->query, copy_with(keys, NULL),
						   key, 1 - side);
}

/* Returns the condition that it has none. */
static Node *
anti_join_arm(const OrKeys *keys, Node *arm)
{
	return (Node *) make_notclause(
		(Expr *) sj_make_exists(copy_with(keys, arm)));
}

/* The planner ignores all else under EXISTS. */
static void
keep_from_and_where(Query *query)
{
	query->targetList = NIL;
	query->sortClause = NIL;
	query->distinctClause = NIL;
	query->limitCount = NULL;
}

static void
apply_or_keys(SjMatch *match, SjNeeds *needs)
{
	OrKeys *keys = (OrKeys *) match;
	List *tests = NIL;
	ListCell *lc;

	/*
	 * This makes inner the outer joins that the OR has shown to be so, which
	 * changes its Vars but no earlier copy of them.
	 */
	sj_store_conditions(keys->join.subquery);
	keys->arms = arms_of(keys->alternatives->expr);
	keep_from_and_where(keys->join.subquery->query);

	foreach (lc, keys->arms)
		tests =
			lappend(tests, keys->join.anti ? anti_join_arm(keys, lfirst(lc))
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
