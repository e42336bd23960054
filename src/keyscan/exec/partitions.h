/*
 * partitions.h
 *		Can a partition hold a row for any of some keys?
 */
#ifndef SJ_KEYSCAN_EXEC_PARTITIONS_H
#define SJ_KEYSCAN_EXEC_PARTITIONS_H

#include "keyscan/exec/source.h"

/* The values are those of the terms that have one, by position. */
extern bool sj_partition_is_excluded(Relation partition, List *terms,
									 const NullableDatum *values,
									 const SjKeyList *keys);

#endif /* SJ_KEYSCAN_EXEC_PARTITIONS_H */
