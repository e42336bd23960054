/*
 * shards.h
 *		Lets a postgres_fdw scan ship a join's keys.
 */
#ifndef SJ_FILTER_PLAN_SHARDS_H
#define SJ_FILTER_PLAN_SHARDS_H

#include "filter/plan/uses.h"

extern bool sj_use_shard(const SjKeyedScan *keyed, SjUseSpec *use);
extern void sj_add_shard_condition(PlannedStmt *stmt, const SjKeyedScan *keyed,
								   SjUseSpec *use);

#endif /* SJ_FILTER_PLAN_SHARDS_H */
