/*
 * compat_keys.h
 *		Differences between server versions in running index scans and queries.
 */
#ifndef SJ_COMPAT_KEYS_H
#define SJ_COMPAT_KEYS_H

#include "access/genam.h"
#include "access/xact.h"
#include "executor/executor.h"

#if PG_VERSION_NUM < 180000
#define sj_index_beginscan(table, index, snapshot, keys)                       \
	index_beginscan(table, index, snapshot, keys, 0)
#define sj_run_to_end(query) ExecutorRun(query, ForwardScanDirection, 0, true)
#else
#define sj_index_beginscan(table, index, snapshot, keys)                       \
	index_beginscan(table, index, snapshot, NULL, keys, 0)
#define sj_run_to_end(query) ExecutorRun(query, ForwardScanDirection, 0)
#endif

#define sj_can_begin_subtransaction()                                          \
	(PG_VERSION_NUM >= 170000 || !IsInParallelMode())

#endif /* SJ_COMPAT_KEYS_H */
