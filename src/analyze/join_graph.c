/*
 * join_graph.c
 *		Which tables of a FROM clause depend on which.
 *
 * A table can leave for a subquery only together with those that it is tied to:
 * by LATERAL, or by a join whose own columns are read.  No table leaves a level
 * that has a FULL JOIN.
 */
#include "postgres.h"

#include "miscadmin.h"
#include "nodes/nodeFuncs.h"
#include "optimizer/clauses.h"
#include "parser/parsetree.h"

#include "analyze/join_graph.h"
#include "analyze/reads.h"
#include "common/compat.h"

/* The range table entries of one level that something reads. */
typedef struct EntrySearch
{
	Bitmapset *entries;
	bool correlated; /* does it also read an enclosing level? */
	Index depth;
} EntrySearch;

static bool
find_entries(Node *node, EntrySearch *search)
{
	if (node == NULL)
		return false;

	CHECK_FOR_INTERRUPTS();
	if (IsA(node, Var))
	{
		const Var *var = (Var *) node;

		if (var->varlevelsup == search->depth)
			search->entries = bms_add_member(search->entries, (int) var->varno);
		search->correlated |= var->varlevelsup > search->depth;
	}
	else if (IsA(node, Query))
	{
		search->depth++;
		query_tree_walker((Query *) node, find_entries, search,
						  QTW_IGNORE_JOINALIASES);
		search->depth--;
	}
	else
		expression_tree_walker(node, find_entries, search);
	return false;
}

/* The part of a join tree that is one of its joins, or NULL. */
static Node *
find_join(Node *jointree, int rtindex)
{
	List *items = NIL;
	ListCell *lc;

	check_stack_depth();
	CHECK_FOR_INTERRUPTS();
	if (IsA(jointree, FromExpr))
		items = ((FromExpr *) jointree)->fromlist;
	else if (IsA(jointree, JoinExpr))
	{
		JoinExpr *join = (JoinExpr *) jointree;

		if (join->rtindex == rtindex)
			return jointree;
		items = list_make2(join->larg, join->rarg);
	}

	foreach (lc, items)
	{
		Node *found = find_join(lfirst(lc), rtindex);

		if (found != NULL)
			return found;
	}
	return NULL;
}

/* Those of some range table entries that are joins, as JoinExprs. */
static List *
joins_among(const Query *query, const Bitmapset *entries)
{
	List *joins = NIL;

	for (int i = -1; (i = bms_next_member(entries, i)) >= 0;)
	{
		Node *join = rt_fetch(i, query->rtable)->rtekind == RTE_JOIN
						 ? find_join((Node *) query->jointree, i)
						 : NULL;

		if (join != NULL)
			joins = lappend(joins, join);
	}
	return joins;
}

/* Reading a join's own column counts as reading all its tables. */
static Bitmapset *
tables_of(const Query *query, const Bitmapset *entries)
{
	List *joins = joins_among(query, entries);
	Bitmapset *tables = NULL;
	ListCell *lc;

	for (int i = -1; (i = bms_next_member(entries, i)) >= 0;)
	{
		const RangeTblEntry *rte = rt_fetch(i, query->rtable);

		if (rte->rtekind != RTE_JOIN && sj_group_exprs(rte) == NIL)
			tables = bms_add_member(tables, i);
	}
	foreach (lc, joins)
		tables = bms_join(tables, sj_jointree_tables(lfirst(lc)));
	return tables;
}

/* The tables of a query that one of its expressions reads. */
Bitmapset *
sj_tables_read(const Query *query, Node *expr)
{
	EntrySearch search = {0};

	find_entries(expr, &search);
	return tables_of(query, search.entries);
}

/* The tables that are read outside FROM and WHERE. */
Bitmapset *
sj_tables_read_above(const Query *query)
{
	EntrySearch search = {0};
	Query rest = *query;
	ListCell *lc;

	rest.jointree = NULL;
	query_tree_walker(&rest, find_entries, &search,
					  QTW_IGNORE_RANGE_TABLE | QTW_IGNORE_CTE_SUBQUERIES);
	foreach (lc, query->rtable)
		find_entries((Node *) sj_group_exprs(lfirst(lc)), &search);
	return tables_of(query, search.entries);
}

/*
 * The joins whose own columns are read: the whole row "j" of "(a JOIN b) j", or
 * a USING column that is cast or coalesced.  These have to stay as written.
 */
static List *
sealed_joins(Query *query)
{
	EntrySearch search = {0};

	query_tree_walker(query, find_entries, &search, QTW_IGNORE_JOINALIASES);
	return joins_among(query, search.entries);
}

/* The range table indexes of those joins and of all that is in them. */
Bitmapset *
sj_sealed_entries(Query *query)
{
	List *joins = sealed_joins(query);
	Bitmapset *entries = NULL;
	ListCell *lc;

	foreach (lc, joins)
		entries = bms_join(entries, sj_jointree_members(lfirst(lc)));
	return entries;
}

static void
add_outer_join(SjJoinGraph *graph, JoinExpr *join)
{
	Node *side = sj_nullable_side(join);
	Bitmapset *tables;
	EntrySearch search = {0};
	SjBranch *branch;

	if (side == NULL)
		return;

	tables = sj_jointree_tables(side);
	find_entries(join->quals, &search);
	find_entries(side, &search);
	if (search.correlated)
		graph->correlated = bms_add_members(graph->correlated, tables);

	branch = palloc(sizeof(SjBranch));
	branch->join = join;
	branch->tables = tables;
	branch->reads =
		bms_del_members(tables_of(graph->level->query, search.entries), tables);

	/* With "ON true" it still needs something to be joined to. */
	if (bms_is_empty(branch->reads))
		branch->reads = bms_make_singleton(
			bms_next_member(sj_jointree_tables(sj_preserved_side(join)), -1));
	graph->branches = lappend(graph->branches, branch);
}

static void
add_table(SjJoinGraph *graph, int rtindex)
{
	Query *query = graph->level->query;
	RangeTblEntry *rte = rt_fetch(rtindex, query->rtable);
	EntrySearch search = {0};

	if (rte->rtekind == RTE_RELATION && rte->tablesample == NULL)
		return;

	range_table_entry_walker(rte, find_entries, &search, 0);
	if (search.correlated)
		graph->correlated = bms_add_member(graph->correlated, rtindex);
	if (!bms_is_empty(search.entries))
		graph->ties =
			lappend(graph->ties,
					bms_add_member(tables_of(query, search.entries), rtindex));
}

SjJoinGraph *
sj_make_join_graph(SjQueryLevel *level)
{
	SjJoinGraph *graph = palloc0(sizeof(SjJoinGraph));
	List *sealed = sealed_joins(level->query);
	ListCell *lc;

	graph->level = level;
	graph->tables = sj_jointree_tables((Node *) level->query->jointree);

	foreach (lc, sealed)
		graph->ties = lappend(graph->ties, sj_jointree_tables(lfirst(lc)));
	foreach (lc, level->scope.outer_joins)
		add_outer_join(graph, lfirst(lc));
	for (int i = -1; (i = bms_next_member(graph->tables, i)) >= 0;)
		add_table(graph, i);

	sj_find_reads(level);
	foreach (lc, level->scope.conditions)
	{
		const SjCondition *condition = lfirst(lc);

		if (condition->correlated)
			graph->correlated =
				bms_add_members(graph->correlated, condition->tables);
	}
	return graph;
}

/* The tables that an outer join hangs on, or that are tied to another. */
Bitmapset *
sj_anchor_tables(const SjJoinGraph *graph)
{
	Bitmapset *tables = NULL;
	ListCell *lc;

	foreach (lc, graph->branches)
		tables = bms_add_members(tables, ((SjBranch *) lfirst(lc))->reads);
	foreach (lc, graph->ties)
		tables = bms_add_members(tables, lfirst(lc));
	return tables;
}

/* Some tables, and all that a chain of overlapping sets links to them. */
Bitmapset *
sj_connected_tables(const Bitmapset *start, List *links)
{
	Bitmapset *tables = bms_copy(start);
	int before;
	ListCell *lc;

	do
	{
		CHECK_FOR_INTERRUPTS();
		before = bms_num_members(tables);
		foreach (lc, links)
			if (bms_overlap(lfirst(lc), tables))
				tables = bms_add_members(tables, lfirst(lc));
	} while (bms_num_members(tables) > before);
	return tables;
}

/* The branches that are not needed, nor read by one that is. */
static List *
free_branches(const SjJoinGraph *graph, const Bitmapset *needed)
{
	Bitmapset *staying = bms_copy(needed);
	List *branches = NIL;
	ListCell *lc;

	foreach (lc, graph->ties)
		staying = bms_add_members(staying, lfirst(lc));

	for (int i = list_length(graph->branches) - 1; i >= 0; i--)
	{
		SjBranch *branch = list_nth(graph->branches, i);

		if (bms_overlap(branch->tables, staying))
			staying = bms_add_members(staying, branch->reads);
		else
			branches = lcons(branch, branches);
	}
	return branches;
}

/* The SjBranchSets that FROM could do without, if these tables are needed. */
List *
sj_free_branch_sets(const SjJoinGraph *graph, const Bitmapset *needed)
{
	List *branches = free_branches(graph, needed);
	Bitmapset *remaining = NULL;
	List *links = NIL;
	List *sets = NIL;
	ListCell *lc;

	foreach (lc, branches)
	{
		const SjBranch *branch = lfirst(lc);

		links = lappend(links, bms_join(bms_intersect(branch->reads, remaining),
										bms_copy(branch->tables)));
		remaining = bms_add_members(remaining, branch->tables);
	}

	while (!bms_is_empty(remaining))
	{
		SjBranchSet *set = palloc0(sizeof(SjBranchSet));

		set->tables = sj_connected_tables(
			bms_make_singleton(bms_next_member(remaining, -1)), links);
		foreach (lc, branches)
		{
			SjBranch *branch = lfirst(lc);

			if (!bms_overlap(branch->tables, set->tables))
				continue;
			set->branches = lappend(set->branches, branch);
			set->reads = bms_join(set->reads,
								  bms_difference(branch->reads, set->tables));
		}
		sets = lappend(sets, set);
		remaining = bms_del_members(remaining, set->tables);
	}
	return sets;
}

/* Is a branch joined only to tables outside its set? */
bool
sj_is_root_branch(const SjBranchSet *set, const SjBranch *branch)
{
	return !bms_overlap(branch->reads, set->tables);
}

/* Can a condition hold only where each root branch of a set found a match? */
bool
sj_needs_match(const SjBranchSet *set, Node *condition)
{
	Bitmapset *not_null = find_nonnullable_rels(condition);

	for (int i = list_length(set->branches) - 1; i >= 0; i--)
	{
		const SjBranch *branch = list_nth(set->branches, i);

		if (bms_overlap(branch->tables, not_null))
			not_null =
				bms_join(not_null, find_nonnullable_rels(branch->join->quals));
		else if (sj_is_root_branch(set, branch))
			return false;
	}
	return true;
}
