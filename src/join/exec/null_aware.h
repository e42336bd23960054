/*
 * null_aware.h
 *		Setting aside the rows of NOT IN that have NULLs in their keys.
 */
#ifndef SJ_JOIN_EXEC_NULL_AWARE_H
#define SJ_JOIN_EXEC_NULL_AWARE_H

#include "join/exec/node.h"

typedef struct SjNullAware
{
	const SjKey *keys; /* the node's NULL-aware keys */
	int nkeys;
	int npatterns;
	bool one_row_per_pattern; /* of the right side stands for all */

	bool left_has_nulls; /* in any participant's rows */
	SjStore *left;		 /* partitioned by pattern, like the right */
	SjStore *right;
	SjStore **rights; /* every participant's */
	int nrights;
} SjNullAware;

/* What reading a child came to. */
typedef enum SjNullAwareRead
{
	SJ_READ_NO_ROW,
	SJ_READ_ROW,
	SJ_READ_LAST_NEEDED_ROW /* the key filter need let by no more */
} SjNullAwareRead;

extern void sj_null_aware_init(SjNode *node);
extern void sj_null_aware_reset(SjNode *node, SjSideId side);
extern SjNullAwareRead sj_null_aware_read(SjNode *node, SjSideId side);
extern bool sj_null_aware_needs_right_rows(const SjNode *node);
extern SjSource sj_null_aware_rows(const SjNode *node, SjSideId side,
								   int pattern);
extern bool sj_null_aware_right_has_nulls(const SjNode *node);
extern uint64 sj_null_aware_unknown_keys(SjNode *node, SjSideId side,
										 SjSource rows, int pattern);

extern void sj_null_aware_assume_left_nulls(SjNode *node);
extern void sj_null_aware_share(SjNode *node, SjStore **rights, int nrights,
								int own);

#endif /* SJ_JOIN_EXEC_NULL_AWARE_H */
