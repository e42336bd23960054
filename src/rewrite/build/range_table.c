/*
 * range_table.c
 *		Closes the gaps that tables leave in a query.
 *
 * A planner hook further down may turn the Query back into SQL, so it has to
 * look as the parser would have made it.  A join that has lost a side gives way
 * to the other, each remaining join gets the columns of its present sides, and
 * the range table is renumbered.  That is done in place, so no rewrite may put
 * one Var in two places.
 */
#include "postgres.h"

#include "miscadmin.h"
#include "nodes/makefuncs.h"
#include "nodes/nodeFuncs.h"
#include "parser/parsetree.h"

#include "analyze/join_graph.h"
#include "common/compat.h"
#include "rewrite/build/range_table.h"

typedef struct Rebuild
{
	Query *query;
	Bitmapset *sealed;	/* entries that stay as written */
	List *conditions;	/* from the ON clauses of joins that are gone */
	int *new_indexes;	/* zero for an entry that is gone */
	int *outer_indexes; /* the same, but zero for all except outer joins */
	Index depth;
} Rebuild;

/* The parser never makes this kind of entry. */
RangeTblEntry *
sj_make_placeholder(void)
{
	RangeTblEntry *rte = makeNode(RangeTblEntry);

	rte->rtekind = RTE_RESULT;
	return rte;
}

static bool
is_placeholder(const RangeTblEntry *rte)
{
	return rte->rtekind == RTE_RESULT;
}

static int
entry_of(Node *item)
{
	if (IsA(item, JoinExpr))
		return ((JoinExpr *) item)->rtindex;
	if (!IsA(item, RangeTblRef))
		elog(ERROR, "unexpected node type in FROM: %d", (int) nodeTag(item));
	return ((RangeTblRef *) item)->rtindex;
}

/* Append a side's columns to a join's, and return their numbers in the side. */
static List *
add_columns(const Query *query, const JoinExpr *join, Node *side)
{
	RangeTblEntry *rte = rt_fetch(join->rtindex, query->rtable);
	int rtindex = entry_of(side);
	List *numbers = NIL;
	List *names;
	List *vars;
	ListCell *lc;

	sj_expand_entry(rt_fetch(rtindex, query->rtable), rtindex, &names, &vars);
	foreach (lc, vars)
	{
		int position = foreach_current_index(lc);

		/* A dropped column comes as a constant. */
		if (!IsA(lfirst(lc), Var))
			continue;
		if (join->jointype == JOIN_FULL || side == sj_nullable_side(join))
			sj_add_nulling_join((Var *) lfirst(lc), join->rtindex);
		rte->eref->colnames =
			lappend(rte->eref->colnames, list_nth(names, position));
		rte->joinaliasvars = lappend(rte->joinaliasvars, lfirst(lc));
		numbers = lappend_int(numbers, position + 1);
	}
	return numbers;
}

/* Make it a join with ON and without an alias, of the sides that it has now. */
void
sj_describe_join(const Query *query, JoinExpr *join)
{
	RangeTblEntry *rte = rt_fetch(join->rtindex, query->rtable);

	join->isNatural = false;
	join->usingClause = NIL;
	join->alias = join->join_using_alias = NULL;

	rte->jointype = join->jointype;
	rte->alias = rte->join_using_alias = NULL;
	rte->eref = makeAlias("unnamed_join", NIL);
	rte->joinmergedcols = 0;
	rte->joinaliasvars = NIL;
	rte->joinleftcols = add_columns(query, join, join->larg);
	rte->joinrightcols = add_columns(query, join, join->rarg);
}

/* A join that has lost a side.  An outer join never loses only the other. */
static Node *
remove_join(Rebuild *rebuild, JoinExpr *join, bool nullable)
{
	if (join->jointype != JOIN_INNER &&
		(join->jointype == JOIN_FULL || sj_nullable_side(join) != NULL))
		elog(ERROR, "outer join has lost a side whose rows it keeps");

	if (join->jointype == JOIN_INNER && !nullable)
		rebuild->conditions =
			list_concat(rebuild->conditions, sj_conjuncts(join->quals));
	lfirst(list_nth_cell(rebuild->query->rtable, join->rtindex - 1)) =
		sj_make_placeholder();
	return join->larg != NULL ? join->larg : join->rarg;
}

/* What is left of a FROM item, or NULL.  A nullable one goes whole or stays. */
static Node *
prune(Rebuild *rebuild, Node *item, bool nullable)
{
	JoinExpr *join = (JoinExpr *) item;

	check_stack_depth();
	CHECK_FOR_INTERRUPTS();
	if (!IsA(item, JoinExpr))
		return is_placeholder(rt_fetch(entry_of(item), rebuild->query->rtable))
				   ? NULL
				   : item;

	join->larg =
		prune(rebuild, join->larg, nullable || join->jointype == JOIN_RIGHT);
	join->rarg =
		prune(rebuild, join->rarg, nullable || join->jointype == JOIN_LEFT);
	if (join->larg == NULL || join->rarg == NULL)
		return remove_join(rebuild, join, nullable);

	if (!bms_is_member(join->rtindex, rebuild->sealed))
		sj_describe_join(rebuild->query, join);
	return item;
}

static void
prune_from(Rebuild *rebuild)
{
	FromExpr *from = rebuild->query->jointree;
	ListCell *lc;

	foreach (lc, from->fromlist)
	{
		lfirst(lc) = prune(rebuild, lfirst(lc), false);
		if (lfirst(lc) == NULL)
			from->fromlist = foreach_delete_current(from->fromlist, lc);
	}

	if (rebuild->conditions != NIL)
		from->quals = (Node *) make_ands_explicit(
			list_concat(rebuild->conditions, sj_conjuncts(from->quals)));
}

static void
compact_range_table(Rebuild *rebuild)
{
	Query *query = rebuild->query;
	Size size = (list_length(query->rtable) + 1) * sizeof(int);
	List *entries = NIL;
	ListCell *lc;

	rebuild->new_indexes = palloc0(size);
	rebuild->outer_indexes = palloc0(size);
	foreach (lc, query->rtable)
	{
		RangeTblEntry *rte = lfirst(lc);
		int rtindex = foreach_current_index(lc) + 1;

		if (is_placeholder(rte))
			continue;
		entries = lappend(entries, rte);
		rebuild->new_indexes[rtindex] = list_length(entries);
		if (rte->rtekind == RTE_JOIN && rte->jointype != JOIN_INNER)
			rebuild->outer_indexes[rtindex] = list_length(entries);
	}
	query->rtable = entries;
	sj_drop_unused_permissions(query);
}

static void
renumber_var(const Rebuild *rebuild, Var *var)
{
	/* It may have been written with the alias of a join that now has none. */
	if (!bms_is_member((int) var->varnosyn, rebuild->sealed))
	{
		var->varnosyn = var->varno;
		var->varattnosyn = var->varattno;
	}

	var->varno = rebuild->new_indexes[var->varno];
	var->varnosyn = rebuild->new_indexes[var->varnosyn];
	sj_renumber_nulling_joins(var, rebuild->outer_indexes);
	Assert(var->varno != 0);
}

static bool
renumber(Node *node, Rebuild *rebuild)
{
	const int *new_indexes = rebuild->new_indexes;

	if (node == NULL)
		return false;

	CHECK_FOR_INTERRUPTS();
	if (IsA(node, Query))
	{
		rebuild->depth++;
		query_tree_walker((Query *) node, renumber, rebuild, 0);
		rebuild->depth--;
		return false;
	}

	if (IsA(node, Var) && ((Var *) node)->varlevelsup == rebuild->depth)
		renumber_var(rebuild, (Var *) node);
	else if (IsA(node, RangeTblRef) && rebuild->depth == 0)
		((RangeTblRef *) node)->rtindex = new_indexes[entry_of(node)];
	else if (IsA(node, JoinExpr) && rebuild->depth == 0)
		((JoinExpr *) node)->rtindex = new_indexes[entry_of(node)];
	return expression_tree_walker(node, renumber, rebuild);
}

/* For a SELECT without row locks, or an UPDATE or DELETE without a cursor. */
void
sj_rebuild_from(Query *query)
{
	Rebuild rebuild = {query, sj_sealed_entries(query)};

	Assert(query->rowMarks == NIL && query->onConflict == NULL &&
		   query->groupingSets == NIL);
	prune_from(&rebuild);
	compact_range_table(&rebuild);
	query_tree_walker(query, renumber, &rebuild, 0);
	query->resultRelation = rebuild.new_indexes[query->resultRelation];
}

/* The same, if any table has left. */
void
sj_remove_placeholders(Query *query)
{
	ListCell *lc;

	foreach (lc, query->rtable)
	{
		if (is_placeholder(lfirst(lc)))
		{
			sj_rebuild_from(query);
			return;
		}
	}
}
