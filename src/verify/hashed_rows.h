/*
 * hashed_rows.h
 *		Self-check: the rows that one of core's hash joins has in memory.
 */
#ifndef SJ_VERIFY_HASHED_ROWS_H
#define SJ_VERIFY_HASHED_ROWS_H
#ifdef USE_ASSERT_CHECKING

#include "nodes/execnodes.h"

extern List *sj_hashed_rows(const HashJoinState *join, int most);

#endif
#endif /* SJ_VERIFY_HASHED_ROWS_H */
