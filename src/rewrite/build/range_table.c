/*
 * range_table.c
 *		Keeps a range table in step with its join tree.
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
#include "parser/parsetree.h"

#include "analyze/join_graph.h"
#include "common/compat.h"
#include "common/finder.h"
#include "rewrite/build/range_table.h"

typedef struct Rebuild
{
	Query *query;
	Bitmapset *sealed;	/* entries that stay as written */
	List *conditions;	/* from the ON clauses of joins that are gone */
	int *new_indexes;	/* zero for an entry that is gone */
	int *outer_indexes; /* the same, but zero for all except outer joins */
} Rebuild;

/* What a table leaves behind.  The parser never makes an RTE_RESULT. */
RangeTblEntry *
sj_make_vacant_entry(void)
{
	RangeTblEntry *rte = makeNode(RangeTblEntry);

	rte->rtekind = RTE_RESULT;
	return rte;
}

static bool
is_vacant(const RangeTblEntry *rte)
{
	return rte->rtekind == RTE_RESULT;
}

static int
entry_of(Node *item)
{
	if (IsA(item, JoinExpr))
		return ((JoinExpr *) item)->rtindex;
	return castNode(RangeTblRef, item)->rtindex;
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
static void
describe_join(const Query *query, JoinExpr *join)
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

/* A LEFT JOIN of a FROM item with a range table entry that is in none yet. */
JoinExpr *
sj_add_left_join(Query *query, Node *item, int rtindex, Node *on)
{
	RangeTblEntry *rte = makeNode(RangeTblEntry);
	RangeTblRef *right = makeNode(RangeTblRef);
	JoinExpr *join = makeNode(JoinExpr);

	rte->rtekind = RTE_JOIN;
	rte->inFromCl = true;
	query->rtable = lappend(query->rtable, rte);
	right->rtindex = rtindex;

	join->jointype = JOIN_LEFT;
	join->larg = item;
	join->rarg = (Node *) right;
	join->quals = on;
	join->rtindex = list_length(query->rtable);
	describe_join(query, join);
	return join;
}

/*
 * Drop a join that has lost a side, which for an outer join is the nullable
 * one.
 */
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
		sj_make_vacant_entry();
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
		return is_vacant(rt_fetch(entry_of(item), rebuild->query->rtable))
				   ? NULL
				   : item;

	join->larg =
		prune(rebuild, join->larg, nullable || join->jointype == JOIN_RIGHT);
	join->rarg =
		prune(rebuild, join->rarg, nullable || join->jointype == JOIN_LEFT);
	if (join->larg == NULL || join->rarg == NULL)
		return remove_join(rebuild, join, nullable);

	if (!bms_is_member(join->rtindex, rebuild->sealed))
		describe_join(rebuild->query, join);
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

		if (is_vacant(rte))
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
renumber(Node *node, SjFinder *finder)
{
	const Rebuild *rebuild = finder->arg;

	if (IsA(node, Var) && ((Var *) node)->varlevelsup == finder->depth)
		renumber_var(rebuild, (Var *) node);
	else if (IsA(node, RangeTblRef) && finder->depth == 0)
		((RangeTblRef *) node)->rtindex = rebuild->new_indexes[entry_of(node)];
	else if (IsA(node, JoinExpr) && finder->depth == 0)
		((JoinExpr *) node)->rtindex = rebuild->new_indexes[entry_of(node)];
	return false;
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
	sj_find_in_query(query, renumber, &rebuild, 0);
	query->resultRelation = rebuild.new_indexes[query->resultRelation];
}

/* The same, if any table has left. */
void
sj_close_gaps(Query *query)
{
	ListCell *lc;

	foreach (lc, query->rtable)
	{
		if (is_vacant(lfirst(lc)))
		{
			sj_rebuild_from(query);
			return;
		}
	}
}
