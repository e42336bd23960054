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
#include "common/finder.h"

/* The range table entries of one level that something reads. */
typedef struct EntrySearch
{
	Bitmapset *entries;
	bool correlated; /* does it also read an enclosing level? */
} EntrySearch;

static bool
add_entry_of_var(Node *node, SjFinder *finder)
{
	EntrySearch *search = finder->arg;
	const Var *var = (Var *) node;

	if (!IsA(node, Var))
		return false;
	if (var->varlevelsup == finder->depth)
		search->entries = bms_add_member(search->entries, (int) var->varno);
	search->correlated |= var->varlevelsup > finder->depth;
	return false;
}

static EntrySearch
find_entries(const void *tree)
{
	EntrySearch search = {0};

	sj_find_in_query(tree, add_entry_of_var, &search, QTW_IGNORE_JOINALIASES);
	return search;
}

typedef struct JoinSearch
{
	Bitmapset *rtindexes;
	List *joins;
} JoinSearch;

static bool
add_wanted_join(Node *node, SjFinder *finder)
{
	JoinSearch *search = finder->arg;

	finder->skip_children =
		!IsA(node, JoinExpr) && !IsA(node, FromExpr) && !IsA(node, List);
	if (IsA(node, JoinExpr) &&
		bms_is_member(((JoinExpr *) node)->rtindex, search->rtindexes))
		search->joins = lappend(search->joins, node);
	return false;
}

/* Those of some range table entries that are joins, as JoinExprs. */
static List *
joins_among(const Query *query, const Bitmapset *entries)
{
	JoinSearch search = {0};

	for (int i = -1; (i = bms_next_member(entries, i)) >= 0;)
		if (rt_fetch(i, query->rtable)->rtekind == RTE_JOIN)
			search.rtindexes = bms_add_member(search.rtindexes, i);
	if (search.rtindexes != NULL)
		sj_find_in_expr(query->jointree->fromlist, add_wanted_join, &search);
	return search.joins;
}

/* Reading a join's own column counts as reading all its tables. */
static Bitmapset *
tables_of(const Query *query, const Bitmapset *entries)
{
	Bitmapset *tables = NULL;
	ListCell *lc;

	for (int i = -1; (i = bms_next_member(entries, i)) >= 0;)
	{
		const RangeTblEntry *rte = rt_fetch(i, query->rtable);

		if (rte->rtekind != RTE_JOIN && sj_group_exprs(rte) == NIL)
			tables = bms_add_member(tables, i);
	}
	foreach (lc, joins_among(query, entries))
		tables = bms_join(tables, sj_jointree_tables(lfirst(lc)));
	return tables;
}

/* The tables of a query that one of its expressions reads. */
Bitmapset *
sj_tables_read(const Query *query, Node *expr)
{
	return tables_of(query, find_entries(expr).entries);
}

/* The tables that are read outside FROM and WHERE. */
Bitmapset *
sj_tables_read_above(const Query *query)
{
	Query above = sj_clauses_above_joins(query);

	return tables_of(query, find_entries(&above).entries);
}

/* The tables that a level's conditions read, all but one if that is given. */
Bitmapset *
sj_tables_in_conditions(const SjQueryLevel *level, const SjCondition *except)
{
	Bitmapset *tables = NULL;
	ListCell *lc;

	foreach (lc, level->scope.conditions)
		if (lfirst(lc) != except)
			tables =
				bms_add_members(tables, ((SjCondition *) lfirst(lc))->tables);
	return tables;
}

/*
 * The joins whose own columns are read: the whole row "j" of "(a JOIN b) j", or
 * a USING column that is cast or coalesced.  These have to stay as written.
 */
static List *
sealed_joins(Query *query)
{
	return joins_among(query, find_entries(query).entries);
}

/* The range table indexes of those joins and of all that is in them. */
Bitmapset *
sj_sealed_entries(Query *query)
{
	Bitmapset *entries = NULL;
	ListCell *lc;

	foreach (lc, sealed_joins(query))
		entries = bms_join(entries, sj_jointree_members(lfirst(lc)));
	return entries;
}

static void
add_outer_join(SjJoinGraph *graph, JoinExpr *join)
{
	Node *item = sj_nullable_side(join);
	Bitmapset *tables;
	EntrySearch search;
	SjNullableSide *side;

	if (item == NULL)
		return;

	tables = sj_jointree_tables(item);
	search = find_entries(list_make2(join->quals, item));
	if (search.correlated)
		graph->correlated = bms_add_members(graph->correlated, tables);

	side = palloc(sizeof(SjNullableSide));
	side->join = join;
	side->tables = tables;
	side->reads =
		bms_del_members(tables_of(graph->level->query, search.entries), tables);

	/* With "ON true" it still needs a table on the preserved side. */
	if (bms_is_empty(side->reads))
		side->reads = bms_make_singleton(
			bms_next_member(sj_jointree_tables(sj_preserved_side(join)), -1));
	graph->sides = lappend(graph->sides, side);
}

static void
add_table(SjJoinGraph *graph, int rtindex)
{
	Query *query = graph->level->query;
	RangeTblEntry *rte = rt_fetch(rtindex, query->rtable);
	EntrySearch search;

	if (rte->rtekind == RTE_RELATION && rte->tablesample == NULL)
		return;

	search = find_entries(rte);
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
	ListCell *lc;

	graph->level = level;
	graph->tables = sj_jointree_tables((Node *) level->query->jointree);

	foreach (lc, sealed_joins(level->query))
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

/*
 * The tables that the ON of an outer join reads, or that are tied to another.
 */
Bitmapset *
sj_anchor_tables(const SjJoinGraph *graph)
{
	Bitmapset *tables = NULL;
	ListCell *lc;

	foreach (lc, graph->sides)
		tables =
			bms_add_members(tables, ((SjNullableSide *) lfirst(lc))->reads);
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

/* The nullable sides that are not needed, nor read by the ON of one that is. */
static List *
removable_sides(const SjJoinGraph *graph, const Bitmapset *needed)
{
	Bitmapset *staying = bms_copy(needed);
	List *sides = NIL;
	ListCell *lc;

	foreach (lc, graph->ties)
		staying = bms_add_members(staying, lfirst(lc));

	for (int i = list_length(graph->sides) - 1; i >= 0; i--)
	{
		SjNullableSide *side = list_nth(graph->sides, i);

		if (bms_overlap(side->tables, staying))
			staying = bms_add_members(staying, side->reads);
		else
			sides = lcons(side, sides);
	}
	return sides;
}

/* The SjNullableSets that FROM could do without, if these tables are needed. */
List *
sj_removable_sets(const SjJoinGraph *graph, const Bitmapset *needed)
{
	List *sides = removable_sides(graph, needed);
	Bitmapset *remaining = NULL;
	List *links = NIL;
	List *sets = NIL;
	ListCell *lc;

	foreach (lc, sides)
	{
		const SjNullableSide *side = lfirst(lc);

		links = lappend(links, bms_join(bms_intersect(side->reads, remaining),
										bms_copy(side->tables)));
		remaining = bms_add_members(remaining, side->tables);
	}

	while (!bms_is_empty(remaining))
	{
		SjNullableSet *set = palloc0(sizeof(SjNullableSet));

		set->tables = sj_connected_tables(
			bms_make_singleton(bms_next_member(remaining, -1)), links);
		foreach (lc, sides)
		{
			SjNullableSide *side = lfirst(lc);

			if (!bms_overlap(side->tables, set->tables))
				continue;
			set->sides = lappend(set->sides, side);
			set->reads =
				bms_join(set->reads, bms_difference(side->reads, set->tables));
		}
		sets = lappend(sets, set);
		remaining = bms_del_members(remaining, set->tables);
	}
	return sets;
}

/* Does its ON clause read no other side of its set? */
bool
sj_is_root_side(const SjNullableSet *set, const SjNullableSide *side)
{
	return !bms_overlap(side->reads, set->tables);
}

/* Can a condition hold only where each root side of a set found a match? */
bool
sj_needs_match(const SjNullableSet *set, Node *condition)
{
	Bitmapset *not_null = find_nonnullable_rels(condition);

	for (int i = list_length(set->sides) - 1; i >= 0; i--)
	{
		const SjNullableSide *side = list_nth(set->sides, i);

		if (bms_overlap(side->tables, not_null))
			not_null =
				bms_join(not_null, find_nonnullable_rels(side->join->quals));
		else if (sj_is_root_side(set, side))
			return false;
	}
	return true;
}
