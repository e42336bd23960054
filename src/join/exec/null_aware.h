/*
 * null_aware.h
 *		Setting aside the rows of NOT IN that have NULLs in their keys.
 */
#ifndef SJ_JOIN_EXEC_NULL_AWARE_H
#define SJ_JOIN_EXEC_NULL_AWARE_H

#include "join/exec/node.h"

/* The outcome of sj_null_aware_read(). */
typedef enum SjNullAwareRead
{
	SJ_READ_NO_ROW,
	SJ_READ_ROW,
	SJ_READ_LAST_NEEDED_ROW /* a row, and the last that is set aside */
} SjNullAwareRead;

extern SjNullAwareRead sj_null_aware_read(SjNode *node, SjSideId side);
extern bool sj_null_aware_needs_right_rows(const SjNode *node);
extern uint64 sj_null_aware_unknown_keys(SjNode *node, SjSideId side,
										 SjStoredRows rows, int pattern);

#endif /* SJ_JOIN_EXEC_NULL_AWARE_H */
