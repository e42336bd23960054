/*
 * pushdown.h
 *		A join's key filters, from the left rows to the right side's scans.
 */
#ifndef SJ_JOIN_EXEC_PUSHDOWN_H
#define SJ_JOIN_EXEC_PUSHDOWN_H

#include "commands/explain.h"

#include "join/exec/node.h"

extern void sj_pushdown_init(SjNode *node);
extern void sj_pushdown_attach(SjNode *node);
extern void sj_pushdown_build(SjNode *node, SjStore **spilled, int nspilled);
extern void sj_pushdown_release(SjNode *node);
extern void sj_pushdown_retire(SjNode *node);
extern bool sj_pushdown_passes(const SjNode *node);
extern bool sj_pushdown_passes_recheck(const SjNode *copy,
									   const SjNode *original);
extern void sj_pushdown_reset(SjNode *node);
extern void sj_pushdown_count(const SjNode *node);
extern void sj_pushdown_explain(const SjNode *node, ExplainState *es);

#endif /* SJ_JOIN_EXEC_PUSHDOWN_H */
