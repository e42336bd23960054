/*
 * uses.h
 *		What a scan could do with a join's keys, beside testing its rows.
 */
#ifndef SJ_FILTER_PLAN_USES_H
#define SJ_FILTER_PLAN_USES_H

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

extern bool sj_begin_use(const SjKeyedScan *keyed, SjUseSpec *use);
extern bool sj_use_partitions(const SjKeyedScan *keyed, SjUseSpec *use);
extern bool sj_use_index(const SjKeyedScan *keyed, Oid method, SjUseSpec *use);
extern bool sj_use_seeks(const SjKeyedScan *keyed, SjUseSpec *use);

#endif /* SJ_FILTER_PLAN_USES_H */
