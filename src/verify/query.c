/*
 * query.c
 *		Self-check: could the parser have made this Query?
 *
 * The planner trusts its input, and may plan a wrong reference or
 * varnullingrels without a word.  This reads each join tree in the parser's
 * order, and so knows at every Var which entries are in scope and which outer
 * joins have been completed above them.
 */
#include "postgres.h"

#include "miscadmin.h"
#include "nodes/nodeFuncs.h"
#include "parser/parse_agg.h"
#include "parser/parsetree.h"

#include "common/compat.h"
#include "common/finder.h"
#include "verify/common.h"
#include "verify/query.h"

#ifdef USE_ASSERT_CHECKING

typedef struct CheckedEntry
{
	List *columns;		/* once they are needed */
	Bitmapset *nulling; /* the outer joins so far that can make it NULL */
	bool placed;
} CheckedEntry;

typedef struct CheckedLevel
{
	Query *query;
	struct CheckedLevel *parent;
	CheckedEntry *entries; /* by range table index */
	Bitmapset *visible;	   /* from the expression that is being read */
	bool in_output;		   /* where aggregates may stand */
	bool has_aggregate;
} CheckedLevel;

static void check_query(Query *query, CheckedLevel *parent);

static void
require(bool holds, const char *fault, int rtindex)
{
	if (!holds)
		sj_verify_fail(fault,
					   rtindex == 0
						   ? "rewritten query"
						   : psprintf("rewritten query, entry %d", rtindex));
}

static CheckedLevel *
level_above(CheckedLevel *level, Index levels)
{
	for (; level != NULL && levels > 0; levels--)
		level = level->parent;
	require(level != NULL, "reference to a level above the statement", 0);
	return level;
}

static RangeTblEntry *
fetch_entry(const CheckedLevel *level, int rtindex)
{
	require(rtindex >= 1 && rtindex <= list_length(level->query->rtable),
			"reference beyond the range table", rtindex);
	return rt_fetch(rtindex, level->query->rtable);
}

static List *
columns_of(CheckedLevel *level, int rtindex)
{
	RangeTblEntry *rte = fetch_entry(level, rtindex);
	CheckedEntry *entry = &level->entries[rtindex];

	if (entry->columns == NIL)
		entry->columns = sj_group_exprs(rte);
	if (entry->columns == NIL)
		sj_expand_entry(rte, rtindex, NULL, &entry->columns);
	return entry->columns;
}

/* The RTE_GROUP nulls a grouping column that some grouping set lacks. */
static Bitmapset *
nulling_of_key(const Query *query, const Var *var)
{
	const SortGroupClause *key =
		list_nth(query->groupClause, var->varattno - 1);
	ListCell *lc;

	foreach (lc, expand_grouping_sets(query->groupingSets, false, -1))
	{
		if (!list_member_int(lfirst(lc), (int) key->tleSortGroupRef))
			return bms_make_singleton((int) var->varno);
	}
	return NULL;
}

static void
check_var(Var *var, CheckedLevel *level)
{
	int rtindex = (int) var->varno;
	RangeTblEntry *rte = fetch_entry(level, rtindex);
	Bitmapset *nulling = level->entries[rtindex].nulling;

	require(bms_is_member(rtindex, level->visible), "Var out of scope",
			rtindex);
	require(var->varattno >= 0 || rte->rtekind == RTE_RELATION,
			"system column of no table", rtindex);
	if (var->varattno > 0)
	{
		List *columns = columns_of(level, rtindex);
		Node *column;

		require(var->varattno <= list_length(columns), "Var of no column",
				rtindex);
		column = list_nth(columns, var->varattno - 1);

		/* A set operation's output has the type that its operands share. */
		require(level->query->setOperations != NULL ||
					(exprType(column) == var->vartype &&
					 exprCollation(column) == var->varcollid),
				"Var of another type or collation than its column", rtindex);
		if (sj_group_exprs(rte) != NIL)
			nulling = nulling_of_key(level->query, var);
	}
	require(sj_has_nulling_joins(var, nulling), "Var with a wrong nulling set",
			rtindex);
}

static void
check_aggregate(CheckedLevel *level)
{
	require(level->in_output, "aggregate outside the output and HAVING", 0);
	level->has_aggregate = true;
}

static bool
check_node(Node *node, SjFinder *finder)
{
	CheckedLevel *level = finder->arg;

	finder->skip_children = IsA(node, Query) && finder->parent != NULL;
	if (finder->skip_children)
		check_query((Query *) node, level);
	else if (IsA(node, Var))
		check_var((Var *) node,
				  level_above(level, ((Var *) node)->varlevelsup));
	else if (IsA(node, Aggref))
		check_aggregate(level_above(level, ((Aggref *) node)->agglevelsup));
	else if (IsA(node, GroupingFunc))
		check_aggregate(
			level_above(level, ((GroupingFunc *) node)->agglevelsup));
	else if (IsA(node, SubLink))
		require(level->query->hasSubLinks, "sublink without hasSubLinks", 0);
	else if (IsA(node, WindowFunc))
		require(level->query->hasWindowFuncs && level->in_output,
				"window function without hasWindowFuncs, or out of place", 0);
	return false;
}

static void
check_in_scope(CheckedLevel *level, Bitmapset *visible, void *expression)
{
	level->visible = visible;
	sj_find_in_query(expression, check_node, level,
					 QTW_IGNORE_RANGE_TABLE | QTW_IGNORE_CTE_SUBQUERIES);
}

static void
check_cte_reference(CheckedLevel *level, const RangeTblEntry *rte, int rtindex)
{
	const CommonTableExpr *cte = NULL;
	ListCell *lc;

	foreach (lc, level_above(level, rte->ctelevelsup)->query->cteList)
	{
		if (strcmp(lfirst_node(CommonTableExpr, lc)->ctename, rte->ctename) ==
			0)
			cte = lfirst(lc);
	}
	require(cte != NULL, "no such CTE at that level", rtindex);
}

/* Only a LATERAL entry may read those before it. */
static Bitmapset *
place_entry(CheckedLevel *level, int rtindex, Bitmapset *before)
{
	RangeTblEntry *rte = fetch_entry(level, rtindex);
	Bitmapset *self = bms_make_singleton(rtindex);

	require(!level->entries[rtindex].placed, "entry is used twice", rtindex);
	level->entries[rtindex].placed = true;
	if (rte->rtekind == RTE_CTE)
		check_cte_reference(level, rte, rtindex);

	check_in_scope(level, self, rte->securityQuals);
	check_in_scope(
		level, rte->lateral || rte->tablesample != NULL ? before : NULL,
		list_make5(rte->rtekind == RTE_SUBQUERY ? rte->subquery : NULL,
				   rte->functions, rte->tablefunc, rte->values_lists,
				   rte->tablesample));
	return self;
}

static void
add_nulling(CheckedLevel *level, const Bitmapset *side, int join)
{
	for (int i = -1; (i = bms_next_member(side, i)) >= 0;)
		level->entries[i].nulling =
			bms_add_member(level->entries[i].nulling, join);
}

static Bitmapset *place_item(CheckedLevel *level, Node *item,
							 Bitmapset *before);

static Bitmapset *
place_join(CheckedLevel *level, JoinExpr *join, Bitmapset *before)
{
	RangeTblEntry *rte = fetch_entry(level, join->rtindex);
	bool nulls_left =
		join->jointype == JOIN_RIGHT || join->jointype == JOIN_FULL;
	Bitmapset *left = place_item(level, join->larg, before);
	Bitmapset *right = place_item(
		level, join->rarg, nulls_left ? before : bms_union(before, left));
	Bitmapset *both = bms_union(left, right);

	require(rte->rtekind == RTE_JOIN && rte->jointype == join->jointype,
			"join differs from its entry", join->rtindex);
	check_in_scope(level, both, join->quals);
	if (nulls_left)
		add_nulling(level, left, join->rtindex);
	if (join->jointype == JOIN_LEFT || join->jointype == JOIN_FULL)
		add_nulling(level, right, join->rtindex);
	check_in_scope(level, both, rte->joinaliasvars);
	return bms_join(both, place_entry(level, join->rtindex, NULL));
}

/* For a part of the join tree or of a set operation.  Returns its entries. */
static Bitmapset *
place_item(CheckedLevel *level, Node *item, Bitmapset *before)
{
	Bitmapset *all = NULL;
	ListCell *lc;

	check_stack_depth();
	CHECK_FOR_INTERRUPTS();
	if (IsA(item, RangeTblRef))
		return place_entry(level, ((RangeTblRef *) item)->rtindex, before);
	if (IsA(item, JoinExpr))
		return place_join(level, (JoinExpr *) item, before);
	if (IsA(item, SetOperationStmt))
	{
		all = place_item(level, ((SetOperationStmt *) item)->larg, NULL);
		return bms_join(
			all, place_item(level, ((SetOperationStmt *) item)->rarg, NULL));
	}

	foreach (lc, castNode(FromExpr, item)->fromlist)
		all = bms_join(all,
					   place_item(level, lfirst(lc), bms_union(before, all)));

	/* Up to version 16, the ON clause of MERGE stands here. */
	check_in_scope(level,
				   bms_add_member(bms_copy(all), level->query->resultRelation),
				   ((FromExpr *) item)->quals);
	return all;
}

/* The table of an INSERT or a MERGE, and EXCLUDED, are in no join tree. */
static Bitmapset *
place_if_missing(CheckedLevel *level, int rtindex)
{
	if (rtindex == 0)
		return NULL;
	fetch_entry(level, rtindex);
	return level->entries[rtindex].placed ? NULL
										  : place_entry(level, rtindex, NULL);
}

static void
check_sort_references(const Query *query)
{
	List *clauses =
		list_concat(list_concat_copy(query->groupClause, query->distinctClause),
					query->sortClause);
	Bitmapset *labels = NULL;
	ListCell *lc;

	foreach (lc, query->targetList)
	{
		const TargetEntry *target = lfirst(lc);
		int label = (int) target->ressortgroupref;

		require(query->commandType != CMD_SELECT ||
					target->resno == foreach_current_index(lc) + 1,
				"output column out of sequence", 0);
		require(label == 0 || !bms_is_member(label, labels),
				"sort or group reference to two columns", 0);
		labels = bms_add_member(labels, label);
	}
	foreach (lc, query->windowClause)
	{
		const WindowClause *window = lfirst(lc);

		clauses = list_concat(list_concat(clauses, window->partitionClause),
							  window->orderClause);
	}
	foreach (lc, clauses)
	{
		int label = (int) lfirst_node(SortGroupClause, lc)->tleSortGroupRef;

		require(label != 0 && bms_is_member(label, labels),
				"sort or group reference to no column", 0);
	}
}

/* A table may stay outside the join tree, for its privileges to be checked. */
static Bitmapset *
check_other_entries(CheckedLevel *level, Bitmapset *placed)
{
	Bitmapset *grouping = NULL;
	ListCell *lc;

	foreach (lc, level->query->rtable)
	{
		RangeTblEntry *rte = lfirst(lc);
		int rtindex = foreach_current_index(lc) + 1;

		if (sj_group_exprs(rte) != NIL)
		{
			require(list_length(sj_group_exprs(rte)) ==
						list_length(level->query->groupClause),
					"grouping entry differs from GROUP BY", rtindex);
			check_in_scope(level, placed, sj_group_exprs(rte));
			grouping = bms_add_member(grouping, rtindex);
		}
		else
			require(level->entries[rtindex].placed || !rte->inFromCl ||
						(rte->rtekind == RTE_RELATION && !rte->inh),
					"entry is missing from the join tree", rtindex);
	}
	require(bms_num_members(grouping) == sj_has_group_entry(level->query),
			"hasGroupRTE is wrong", 0);
	return grouping;
}

static void
check_query(Query *query, CheckedLevel *parent)
{
	CheckedLevel level = {
		query, parent,
		palloc0((list_length(query->rtable) + 1) * sizeof(CheckedEntry))};
	Query rest = *query;
	Bitmapset *placed;
	ListCell *lc;

	check_stack_depth();
	check_in_scope(
		&level, NULL,
		list_make3(query->cteList, query->limitOffset, query->limitCount));

	placed = place_item(&level,
						query->setOperations != NULL ? query->setOperations
													 : (Node *) query->jointree,
						NULL);
	placed = bms_join(placed, place_if_missing(&level, query->resultRelation));
	if (query->onConflict != NULL)
		placed = bms_join(
			placed, place_if_missing(&level, query->onConflict->exclRelIndex));
	foreach (lc, query->rowMarks)
		require(
			bms_is_member((int) lfirst_node(RowMarkClause, lc)->rti, placed),
			"row mark on an entry outside the join tree", 0);

	/* All the other expressions, whichever this server has. */
	placed = bms_union(placed, check_other_entries(&level, placed));
	level.in_output = true;
	rest.jointree = NULL;
	rest.setOperations = rest.limitOffset = rest.limitCount = NULL;
	check_in_scope(&level, placed, &rest);

	require(level.has_aggregate == query->hasAggs, "hasAggs is wrong", 0);
	require(query->hasTargetSRFs ||
				!expression_returns_set((Node *) query->targetList),
			"set-returning function without hasTargetSRFs", 0);
	check_sort_references(query);
}

void
sj_verify_query(Query *query)
{
	check_query(query, NULL);
}

#endif
