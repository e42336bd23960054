/*
 * read_ahead.h
 *		Reading a join's few outer rows before its many inner ones.
 */
#ifndef SJ_FILTER_EXEC_READ_AHEAD_H
#define SJ_FILTER_EXEC_READ_AHEAD_H

#include "nodes/execnodes.h"

#include "nodes/filter.h"

typedef struct SjAhead SjAhead;

extern SjAhead *sj_ahead_create(PlanState *collector, const SjFilterSpec *spec);
extern void sj_ahead_start(SjAhead *ahead, JoinState *join, List *joins_above);
extern bool sj_ahead_is_due(const SjAhead *ahead);
extern bool sj_ahead_is_over(const SjAhead *ahead);
extern bool sj_ahead_keep(SjAhead *ahead, TupleTableSlot *slot);
extern bool sj_ahead_next(SjAhead *ahead, TupleTableSlot **slot);
extern TupleTableSlot *sj_ahead_pass(SjAhead *ahead, TupleTableSlot *slot);
extern void sj_ahead_reset(SjAhead *ahead);

#endif /* SJ_FILTER_EXEC_READ_AHEAD_H */
