/*
 * or_keys.c
 *		Splits a NOT EXISTS whose keys stand under OR.
 *
 *		NOT EXISTS (SELECT FROM r WHERE c AND (r.x = l.x OR r.y = l.y))
 *
 * has no key to hash.  No row passes either arm exactly if none passes each:
 *
 *		NOT EXISTS (SELECT FROM r WHERE c AND r.x = l.x) AND
 *		NOT EXISTS (SELECT FROM r WHERE c AND r.y = l.y)
 *
 * An outer value that can fail, such as l.y * 1000, is computed as written only
 * if r has a row, and in the second arm only where the first is not true.  The
 * planner may run two anti joins in either order, so for that the first is
 * written as a left join, whose outcome the second can ask for:
 *
 *		l LEFT JOIN (SELECT x FROM r WHERE c) m ON m.x = l.x
 *		WHERE m.x IS NULL AND NOT EXISTS (SELECT FROM r WHERE c AND r.y =
 *			CASE WHEN m.x IS NULL AND EXISTS (SELECT FROM r WHERE c)
 *				 THEN l.y * 1000 END)
 */
#include "postgres.h"

#include "nodes/makefuncs.h"
#include "nodes/nodeFuncs.h"
#include "optimizer/optimizer.h"
#include "rewrite/rewriteManip.h"
#include "utils/lsyscache.h"

#include "compat.h"
#include "analyze/conditions.h"
#include "analyze/effects.h"
#include "analyze/failures.h"
#include "analyze/fallible.h"
#include "analyze/row_marks.h"
#include "rewrite/build.h"
#include "rewrite/left_anti_join.h"
#include "rewrite/sublink_rewrites.h"
#include "rewrite/subquery_join.h"

typedef struct OrKeys
{
	SjSubqueryJoin join;
	SjCondition *alternatives; /* the subquery's condition that is the OR */
	List *arms;
	Bitmapset
		*fallible_arms; /* positions of those whose outer value can fail */
} OrKeys;

/* Which operand of a hashable equality is the outer one, or -1 if not a key. */
static int
outer_side(Node *condition)
{
	OpExpr *op = (OpExpr *) condition;

	if (!is_opclause(condition) || list_length(op->args) != 2 ||
		!op_hashjoinable(op->opno, exprType(linitial(op->args))))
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

static bool
has_key(Node *condition)
{
	List *conjuncts = sj_conjuncts(condition);
	ListCell *lc;

	foreach (lc, conjuncts)
		if (outer_side(lfirst(lc)) >= 0)
			return true;
	return false;
}

static bool
has_key_in_each_arm(Node *condition)
{
	ListCell *lc;

	if (!is_orclause(condition))
		return false;
	foreach (lc, ((BoolExpr *) condition)->args)
		if (!has_key(lfirst(lc)))
			return false;
	return true;
}

/* The planner finds a key that every arm repeats. */
static bool
arms_share_key(List *arms)
{
	List *shared = sj_conjuncts(linitial(arms));
	ListCell *lc;

	foreach (lc, arms)
		shared = list_intersection(shared, sj_conjuncts(lfirst(lc)));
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
	if (found == NULL || arms_share_key(((BoolExpr *) found->expr)->args))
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

/* Is the outer value all that can fail, in an arm that is just a key? */
static bool
can_be_guarded(const OrKeys *keys, Node *arm)
{
	int side = outer_side(arm);

	return side >= 0 && op_strict(((OpExpr *) arm)->opno) &&
		   !checkExprHasSubLink(arm) && !sj_node_can_fail(arm) &&
		   !sj_can_fail(keys->join.subquery,
						list_nth(((OpExpr *) arm)->args, 1 - side));
}

static SjVerdict
check_arms(OrKeys *keys)
{
	SjQueryLevel *level = keys->join.match.level;
	Node *first = linitial(keys->arms);
	ListCell *lc;

	foreach (lc, keys->arms)
	{
		int position = foreach_current_index(lc);

		if (!sj_can_fail(keys->join.subquery, lfirst(lc)))
			continue;
		if (position > 1 || !can_be_guarded(keys, lfirst(lc)))
			return SJ_REFUSE_MAY_RAISE_ERROR;
		keys->fallible_arms = bms_add_member(keys->fallible_arms, position);
	}

	if (bms_is_member(1, keys->fallible_arms) &&
		(!can_be_guarded(keys, first) || sj_joins_get_row_marks(level) ||
		 keys->join.condition->home != &level->query->jointree->quals ||
		 sj_from_item_of(level->query, outer_value(first)) == NULL))
		return SJ_REFUSE_MAY_RAISE_ERROR;
	return SJ_ACCEPT;
}

/* Another correlated condition meets other pairs of rows than as written. */
static SjVerdict
check_other_conditions(const OrKeys *keys)
{
	ListCell *lc;

	foreach (lc, keys->join.subquery->scope.conditions)
	{
		SjCondition *condition = lfirst(lc);

		if (condition != keys->alternatives &&
			contain_vars_of_level(condition->expr, 1) &&
			(keys->fallible_arms != NULL ||
			 sj_can_fail(keys->join.subquery, condition->expr)))
			return SJ_REFUSE_MAY_RAISE_ERROR;
	}
	return SJ_ACCEPT;
}

/* As written it is a join already, of the same tables. */
static SjVerdict
check_or_keys(OrKeys *keys)
{
	SjQueryLevel *level = keys->join.match.level;
	SjQueryLevel *subquery = keys->join.subquery;
	SjVerdict verdict;

	if (sj_is_merge_query(level->query))
		return SJ_REFUSE_NOT_TOP_LEVEL;
	if (sj_has_effects(level, (Node *) level->query->jointree))
		return SJ_REFUSE_VOLATILE;
	if (!sj_is_repeatable(level, (Node *) subquery->sublink))
		return SJ_REFUSE_READ_TWICE;
	if (sj_is_correlated_in_from(subquery) ||
		contain_vars_of_level((Node *) subquery->query->jointree->fromlist, 1))
		return SJ_REFUSE_COMPLEX_CORRELATION;
	if (sj_correlation_can_fail(subquery))
		return SJ_REFUSE_MAY_RAISE_ERROR;

	verdict = check_arms(keys);
	return verdict == SJ_ACCEPT ? check_other_conditions(keys) : verdict;
}

static List *
find_or_keys(SjQueryLevel *level)
{
	List *matches = NIL;
	ListCell *lc;

	foreach (lc, level->sublinks)
	{
		SjQueryLevel *subquery = lfirst(lc);
		SjCondition *alternatives;
		OrKeys *keys;

		if (subquery->sublink->subLinkType != EXISTS_SUBLINK ||
			!subquery->negated || subquery->condition == NULL ||
			!sj_planner_simplifies_exists(subquery->query))
			continue;
		alternatives = find_alternatives(subquery);
		if (alternatives == NULL)
			continue;

		keys = palloc0(sizeof(OrKeys));
		sj_init_subquery_join(&keys->join, subquery->condition, subquery, true);
		keys->alternatives = alternatives;
		keys->arms = ((BoolExpr *) alternatives->expr)->args;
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

/* Compute an arm's outer value only where the outer level's guard is true. */
static void
guard_outer_value(const OrKeys *keys, Node *arm, List *guards)
{
	ListCell *operand = list_nth_cell(((OpExpr *) arm)->args, outer_side(arm));
	Node *guard = (Node *) make_ands_explicit(
		lappend(copyObject(guards), sj_make_exists(copy_with(keys, NULL))));

	IncrementVarSublevelsUp(guard, 1, 0);
	lfirst(operand) = sj_only_if(guard, lfirst(operand));
}

/* Returns the condition that the first arm has no match. */
static Node *
left_join_first_arm(const OrKeys *keys)
{
	OpExpr *key = copyObjectImpl(linitial(keys->arms));
	int side = outer_side((Node *) key);

	list_nth_cell(key->args, side)->ptr_value = outer_value((Node *) key);
	return sj_add_left_anti_join(keys->join.match.level->query,
								 copy_with(keys, NULL), key, 1 - side);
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

	/* This makes inner the outer joins that the OR has shown to be so. */
	sj_store_conditions(keys->join.subquery);
	keep_from_and_where(keys->join.subquery->query);

	foreach (lc, keys->arms)
	{
		int position = foreach_current_index(lc);
		bool guarded = bms_is_member(position, keys->fallible_arms);
		Query *copy;

		if (guarded)
			guard_outer_value(keys, lfirst(lc), tests);
		if (position == 0 && bms_is_member(1, keys->fallible_arms))
		{
			tests = list_make1(left_join_first_arm(keys));
			continue;
		}

		copy = copy_with(keys, lfirst(lc));
		copy->hasSubLinks |= guarded;
		tests = lappend(tests, make_notclause((Expr *) sj_make_exists(copy)));
	}
	keys->join.condition->expr = (Node *) make_ands_explicit(tests);
}

const SjRewrite sj_or_keys_rewrite = {
	.feature = SJ_REWRITE_TO_SEMIJOIN,
	.spelling = "OR between keys",
	.result = "one anti join for each key",
	.find = find_or_keys,
	.apply = apply_or_keys,
};
