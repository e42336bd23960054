/*
 * key_meter.h
 *		Stops a query for keys once it has spent its credit.
 */
#ifndef SJ_EXEC_KEY_METER_H
#define SJ_EXEC_KEY_METER_H

#include "executor/execdesc.h"

typedef struct SjMeter
{
	double credit;		 /* if negative, the query's rows mean nothing */
	bool stops_by_error; /* which the caller will catch */
} SjMeter;

extern double sj_install_meters(QueryDesc *query);
extern void sj_run_metered(QueryDesc *query, SjMeter *meter);

#endif /* SJ_EXEC_KEY_METER_H */
