/*
 * null_aware.h
 *		The anti join that NOT IN needs, where a NULL matches everything.
 */
#ifndef SJ_EXEC_NULL_AWARE_H
#define SJ_EXEC_NULL_AWARE_H

#include "exec/node.h"

extern void sj_null_aware_init(SjNode *node, int nkeys);
extern void sj_null_aware_reset(SjNode *node, bool keep_right);
extern bool sj_null_aware_next(SjNode *node);

extern bool sj_null_aware_read(SjNode *node, SjSideId side);
extern bool sj_null_aware_needs_right_rows(const SjNode *node);

extern bool sj_null_aware_left_has_nulls(const SjNode *node);
extern void sj_null_aware_assume_left_nulls(SjNode *node);
extern void sj_null_aware_share(SjNode *node, SjStore **rights, int nrights,
								int own);

#endif /* SJ_EXEC_NULL_AWARE_H */
