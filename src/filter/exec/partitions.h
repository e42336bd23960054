/*
 * partitions.h
 *		Which partitions can hold a row for any of some keys?
 */
#ifndef SJ_FILTER_EXEC_PARTITIONS_H
#define SJ_FILTER_EXEC_PARTITIONS_H

#include "filter/exec/key_list.h"

extern bool sj_partition_is_excluded(List *levels, Oid opno,
									 const SjKeyValues *keys, List **parents);
extern bool sj_target_skips_partition(const SjTarget *target);

#endif /* SJ_FILTER_EXEC_PARTITIONS_H */
