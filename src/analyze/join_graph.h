/*
 * join_graph.h
 *		Which tables of a FROM clause depend on which.
 *
 * A set of tables holds the range table indexes of anything in FROM but joins.
 */
#ifndef SJ_ANALYZE_JOIN_GRAPH_H
#define SJ_ANALYZE_JOIN_GRAPH_H

#include "analyze/query_level.h"

/* The nullable side of a left or right join. */
typedef struct SjNullableSide
{
	JoinExpr *join;
	Bitmapset *tables;
	Bitmapset *reads; /* the other tables that the join's ON clause reads */
} SjNullableSide;

/*
 * Nullable sides whose ON clauses read each other, and that nothing else in
 * FROM depends on.
 */
typedef struct SjNullableSet
{
	List *sides; /* SjNullableSide, each after those that it reads */
	Bitmapset *tables;
	Bitmapset *reads; /* the other tables that their ON clauses read */
} SjNullableSet;

typedef struct SjJoinGraph
{
	SjQueryLevel *level;
	Bitmapset *tables;
	List *sides;		   /* SjNullableSide, each after those that it reads */
	List *ties;			   /* sets of tables that cannot be separated */
	Bitmapset *correlated; /* tables compared with an enclosing level */
} SjJoinGraph;

extern SjJoinGraph *sj_make_join_graph(SjQueryLevel *level);
extern Bitmapset *sj_tables_read(const Query *query, Node *expr);
extern Bitmapset *sj_tables_read_above(const Query *query);
extern Bitmapset *sj_sealed_entries(Query *query);
extern Bitmapset *sj_anchor_tables(const SjJoinGraph *graph);
extern Bitmapset *sj_connected_tables(const Bitmapset *start, List *links);

extern List *sj_removable_sets(const SjJoinGraph *graph,
							   const Bitmapset *needed);
extern bool sj_is_root_side(const SjNullableSet *set,
							const SjNullableSide *side);
extern bool sj_needs_match(const SjNullableSet *set, Node *condition);
extern Bitmapset *sj_tables_in_conditions(const SjQueryLevel *level,
										  const SjCondition *except);

#endif /* SJ_ANALYZE_JOIN_GRAPH_H */
