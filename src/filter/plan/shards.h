/*
 * shards.h
 *		Lets a postgres_fdw scan ship a join's keys.
 */
#ifndef SJ_FILTER_PLAN_SHARDS_H
#define SJ_FILTER_PLAN_SHARDS_H

#include "filter/plan/request.h"
#include "plantree/scan_notes.h"

/* A scan on a route, and its column that has the key. */
typedef struct SjKeyedScan
{
	const SjRouteRequest *request;
	Scan *scan;
	const SjScanNote *note;
	const Var *column;
} SjKeyedScan;

/* A foreign scan that is to be changed if the filter is accepted. */
typedef struct SjKeyedShard
{
	SjKeyedScan keyed;
	SjUseSpec *use;
} SjKeyedShard;

extern bool sj_use_shard(const SjKeyedScan *keyed, SjUseSpec *use);
extern void sj_add_shard_condition(PlannedStmt *stmt,
								   const SjKeyedShard *shard);

#endif /* SJ_FILTER_PLAN_SHARDS_H */
