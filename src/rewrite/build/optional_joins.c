/*
 * optional_joins.c
 *		Takes out the left joins that are only tested, or not read at all.
 *
 * Where only the set of rows matters,
 *
 *		l LEFT JOIN a ON a.k = l.k LEFT JOIN b ON b.k = l.k LEFT JOIN c ON ...
 *		WHERE a.v = 1 OR b.v = 2
 *
 * gives the same as
 *
 *		l WHERE EXISTS (SELECT FROM a WHERE a.k = l.k AND a.v = 1)
 *			 OR EXISTS (SELECT FROM b WHERE b.k = l.k AND b.v = 2)
 *
 * A left join yields at least one row for each row of l, so it matters only to
 * the arms that read it.  Those must reject its row of NULLs.
 */
#include "postgres.h"

#include "nodes/makefuncs.h"
#include "nodes/nodeFuncs.h"

#include "rewrite/build/from_list.h"
#include "rewrite/build/optional_joins.h"

static List *
arms_of(Node *condition)
{
	return is_orclause(condition) ? ((BoolExpr *) condition)->args
								  : list_make1(condition);
}

/* Find the one condition that reads it.  With two, one row must pass both. */
static bool
find_condition(const SjQueryLevel *level, SjOptionalJoin *join)
{
	ListCell *lc;

	foreach (lc, level->scope.conditions)
	{
		SjCondition *condition = lfirst(lc);

		if (!bms_overlap(condition->tables, join->set->tables))
			continue;
		if (join->condition != NULL)
			return false;
		join->condition = condition;
	}
	return true;
}

/* "others" has the tables of all the other sets. */
static SjVerdict
check_optional_join(SjQueryLevel *level, SjOptionalJoin *join,
					const Bitmapset *others)
{
	ListCell *lc;

	if (!find_condition(level, join))
		return SJ_REFUSE_OUTER_JOIN_TEST;
	if (join->condition == NULL)
		return SJ_ACCEPT;

	foreach (lc, arms_of(join->condition->expr))
	{
		Node *arm = lfirst(lc);
		Bitmapset *tables = sj_tables_read(level->query, arm);

		if (!bms_overlap(tables, join->set->tables))
			continue;
		if (bms_overlap(tables, others) || !sj_needs_match(join->set, arm))
			return SJ_REFUSE_OUTER_JOIN_TEST;
		join->arms = lappend(join->arms, arm);
	}
	return SJ_ACCEPT;
}

/*
 * The SjOptionalJoins of a level in which only the set of rows matters, and
 * only the needed tables are read above.  If a left join has to stay, *obstacle
 * says why.
 */
List *
sj_find_optional_joins(const SjJoinGraph *graph, const Bitmapset *needed,
					   SjVerdict *obstacle)
{
	List *sets = sj_removable_sets(graph, needed);
	Bitmapset *all = NULL;
	List *joins = NIL;
	ListCell *lc;

	foreach (lc, sets)
		all = bms_add_members(all, ((SjNullableSet *) lfirst(lc))->tables);

	foreach (lc, sets)
	{
		SjOptionalJoin *join = palloc0(sizeof(SjOptionalJoin));
		SjVerdict verdict;

		join->set = lfirst(lc);
		verdict = check_optional_join(graph->level, join,
									  bms_difference(all, join->set->tables));
		if (verdict == SJ_ACCEPT)
			joins = lappend(joins, join);
		else
			*obstacle = verdict;
	}
	return joins;
}

/* Take out the conjuncts that do not read a set, and return them. */
static List *
take_unrelated_conjuncts(const Query *query, const SjNullableSet *set,
						 List **conjuncts)
{
	List *taken = NIL;
	ListCell *lc;

	foreach (lc, *conjuncts)
	{
		if (bms_overlap(sj_tables_read(query, lfirst(lc)), set->tables))
			continue;
		taken = lappend(taken, lfirst(lc));
		*conjuncts = foreach_delete_current(*conjuncts, lc);
	}
	return taken;
}

/* One EXISTS takes the place of the first arm, and stands for all of them. */
void
sj_remove_optional_join(Query *query, const SjOptionalJoin *join,
						SjNeeds *needs)
{
	SjCondition *condition = join->condition;
	List *arms = NIL;
	List *inside;
	List *outside;
	Node *exists;
	Node *test;
	ListCell *lc;

	if (condition == NULL)
	{
		for (int i = -1; (i = bms_next_member(join->set->tables, i)) >= 0;)
			sj_drop_table(query, i);
		return;
	}

	test = list_length(join->arms) == 1 ? linitial(join->arms)
										: (Node *) make_orclause(join->arms);

	/*
	 * Inside, a condition on the other tables would prevent a hashed SubPlan.
	 */
	inside = sj_conjuncts(test);
	outside = take_unrelated_conjuncts(query, join->set, &inside);
	exists = sj_move_sides_to_exists(query, join->set, inside);
	test = (Node *) make_ands_explicit(lappend(outside, exists));

	foreach (lc, arms_of(condition->expr))
	{
		if (lfirst(lc) == linitial(join->arms))
			arms = lappend(arms, test);
		else if (!list_member_ptr(join->arms, lfirst(lc)))
			arms = lappend(arms, lfirst(lc));
	}

	/* It may now read tables that are not in scope in its old ON clause. */
	condition->home = &query->jointree->quals;
	condition->expr =
		list_length(arms) == 1 ? test : (Node *) make_orclause(arms);
	if (list_length(arms) > 1)
		needs->hashable_tests = lappend(needs->hashable_tests, exists);
}
