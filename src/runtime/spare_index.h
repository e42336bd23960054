/*
 * spare_index.h
 *		Using an index that stock's plan does not.
 */
#ifndef SJ_RUNTIME_SPARE_INDEX_H
#define SJ_RUNTIME_SPARE_INDEX_H

#include "access/xact.h"
#include "storage/lmgr.h"
#include "utils/lsyscache.h"
#include "utils/syscache.h"

/*
 * Call while the executor starts.  Stock's plan would not wait for a REINDEX.
 * Nor does it need the index to exist, and a SQL function may run a plan that
 * it made before a DROP INDEX.
 */
static inline bool
sj_lock_spare_index(Oid index)
{
	return ConditionalLockRelationOid(index, AccessShareLock) &&
		   SearchSysCacheExists1(INDEXRELID, ObjectIdGetDatum(index)) &&
		   get_index_isvalid(index);
}

/*
 * Our locks keep other sessions from changing an index or a partition bound,
 * but not our own.  Holding an index open would make a DROP INDEX between two
 * FETCHes fail, where it works in stock.  So it is opened for each use, and
 * only if this transaction has written nothing since the executor started.
 */
static inline bool
sj_may_open_spare_index(CommandId at_start)
{
	return GetCurrentCommandId(false) == at_start;
}

#endif /* SJ_RUNTIME_SPARE_INDEX_H */
