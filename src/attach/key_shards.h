/*
 * key_shards.h
 *		Sends the left keys of a semi or anti join to a postgres_fdw scan.
 */
#ifndef SJ_ATTACH_KEY_SHARDS_H
#define SJ_ATTACH_KEY_SHARDS_H

#include "nodes/plannodes.h"

extern void sj_send_keys_to_shard(PlannedStmt *stmt, ForeignScan *scan,
								  bool limited, int *next_node_id);

#endif /* SJ_ATTACH_KEY_SHARDS_H */
