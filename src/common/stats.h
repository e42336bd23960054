/*
 * stats.h
 *		Counters by database, role, query id and feature.
 */
#ifndef SJ_COMMON_STATS_H
#define SJ_COMMON_STATS_H

#include "nodes/execnodes.h"

#include "common/context.h"

typedef enum SjCounter
{
	SJ_STAT_PLANS,
	SJ_STAT_EXECUTIONS,
	SJ_STAT_ROWS_SKIPPED,
	SJ_STAT_LOOKUPS_BUILT,
	SJ_STAT_SPILLS,
	SJ_NUM_COUNTERS
} SjCounter;

typedef struct SjStatsKey
{
	uint64 query_id;
	Oid database;
	Oid role;
} SjStatsKey;

/* One statement.  An entry that is not in use has no database. */
typedef struct SjStatsEntry
{
	SjStatsKey key;
	uint64 last_use;
	int64 counters[SJ_NUM_FEATURES][SJ_NUM_COUNTERS];
	SjVerdict refusals[SJ_NUM_FEATURES];
} SjStatsEntry;

extern void sj_stats_init(void);
extern bool sj_stats_are_shared(void);
extern List *sj_stats_entries(void);
extern void sj_stats_reset(void);

extern void sj_stats_mark_plan(PlannedStmt *stmt, bits32 features);
extern void sj_stats_count_plan(uint64 query_id, const SjTally *tally);
extern void sj_stats_count_execution(const PlannedStmt *stmt);
extern void sj_stats_add(const EState *estate, SjFeature feature,
						 SjCounter counter, uint64 count);

#endif /* SJ_COMMON_STATS_H */
