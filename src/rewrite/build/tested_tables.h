/*
 * tested_tables.h
 *		Where only the set of rows matters, a table that is only tested becomes
 *		a semi join.
 */
#ifndef SJ_REWRITE_BUILD_TESTED_TABLES_H
#define SJ_REWRITE_BUILD_TESTED_TABLES_H

#include "analyze/join_graph.h"
#include "rewrite/match.h"

/* The part of a match that select_join.c and write_join.c share. */
typedef struct SjTestedTables
{
	SjMatch match;
	List *groups;		/* a set of tables for each semi join */
	double extra_pairs; /* that the join as written makes at worst */
} SjTestedTables;

extern Bitmapset *sj_kept_tables(const SjJoinGraph *graph,
								 const Bitmapset *needed,
								 const Bitmapset *gone);
extern List *sj_group_tested_tables(const SjJoinGraph *graph,
									const Bitmapset *tested);
extern const Var *sj_column_read_above(SjQueryLevel *level,
									   const Bitmapset *tables);
extern bool sj_semi_join_may_gain(SjQueryLevel *level, const Bitmapset *tested,
								  const Bitmapset *kept);
extern void sj_add_group(SjTestedTables *join, Bitmapset *group,
						 const Bitmapset *kept);
extern Cost sj_cost_of_extra_pairs(const SjMatch *match, PlannedStmt *written);
extern void sj_make_semi_joins(SjQueryLevel *level, List *groups);

#endif /* SJ_REWRITE_BUILD_TESTED_TABLES_H */
