/*
 * probed.h
 *		Finds the keys that a nested loop's index probes can match.
 */
#ifndef SJ_FILTER_PLAN_PROBED_H
#define SJ_FILTER_PLAN_PROBED_H

#include "nodes/filter.h"
#include "plantree/visits.h"

/* "outer op the table's column" is a condition of each probe. */
typedef struct SjProbe
{
	SjProbedTable table;
	const Var *outer;
	Oid opno;
	Oid collation;
	Oid inner_type;
} SjProbe;

extern bool sj_find_probe(const PlannedStmt *stmt, const SjVisit *loop,
						  bool forced, SjProbe *probe);

#endif /* SJ_FILTER_PLAN_PROBED_H */
