/*
 * join_graph.h
 *		Which tables of a FROM clause depend on which.
 *
 * A set of tables holds the range table indexes of anything in FROM but joins.
 */
#ifndef SJ_ANALYZE_JOIN_GRAPH_H
#define SJ_ANALYZE_JOIN_GRAPH_H

#include "analyze/query_level.h"

/* The side of a left or right join that is filled with NULLs. */
typedef struct SjBranch
{
	JoinExpr *join;
	Bitmapset *tables;
	Bitmapset *reads; /* the other tables that the join's ON clause reads */
} SjBranch;

/* Branches that read each other, and that nothing else in FROM depends on. */
typedef struct SjBranchSet
{
	List *branches; /* SjBranch, each after those that it reads */
	Bitmapset *tables;
	Bitmapset *reads; /* the other tables that their ON clauses read */
} SjBranchSet;

typedef struct SjJoinGraph
{
	SjQueryLevel *level;
	Bitmapset *tables;
	List *branches;		   /* SjBranch, each after those that it reads */
	List *ties;			   /* sets of tables that cannot be separated */
	Bitmapset *correlated; /* tables that are tested on an enclosing level */
} SjJoinGraph;

extern SjJoinGraph *sj_make_join_graph(SjQueryLevel *level);
extern Bitmapset *sj_tables_read(const Query *query, Node *expr);
extern Bitmapset *sj_tables_read_above(const Query *query);
extern Bitmapset *sj_sealed_entries(Query *query);
extern Bitmapset *sj_anchor_tables(const SjJoinGraph *graph);
extern Bitmapset *sj_connected_tables(const Bitmapset *start, List *links);

extern List *sj_free_branch_sets(const SjJoinGraph *graph,
								 const Bitmapset *needed);
extern bool sj_is_root_branch(const SjBranchSet *set, const SjBranch *branch);
extern bool sj_needs_match(const SjBranchSet *set, Node *condition);

#endif /* SJ_ANALYZE_JOIN_GRAPH_H */
