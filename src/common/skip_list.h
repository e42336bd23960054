/*
 * skip_list.h
 *		pg_semijoin.skip_query_ids: the statements to leave alone.
 */
#ifndef SJ_COMMON_SKIP_LIST_H
#define SJ_COMMON_SKIP_LIST_H

#include "utils/guc.h"

extern bool sj_check_skip_list(char **value, void **extra, GucSource source);
extern void sj_assign_skip_list(const char *value, void *extra);
extern bool sj_is_skipped(uint64 query_id);

#endif /* SJ_COMMON_SKIP_LIST_H */
