/*
 * table_keys.h
 *		Fills a filter from the table that a nested loop probes.
 */
#ifndef SJ_FILTER_EXEC_TABLE_KEYS_H
#define SJ_FILTER_EXEC_TABLE_KEYS_H

#include "filter/exec/node.h"

typedef struct SjTableKeys SjTableKeys;

extern SjTableKeys *sj_table_keys_begin(SjFilterNode *node,
										const uint64 *loop_rows, int eflags);
extern SjFilter *sj_table_keys_filter(SjTableKeys *reader);
extern void sj_table_keys_explain(const SjTableKeys *reader, ExplainState *es);
extern void sj_table_keys_end(SjTableKeys *reader);

#endif /* SJ_FILTER_EXEC_TABLE_KEYS_H */
