/*
 * failures.h
 *		Can an expression raise an error on some rows but not on others?
 */
#ifndef SJ_REWRITE_FAILURES_H
#define SJ_REWRITE_FAILURES_H

#include "rewrite/level.h"

extern bool sj_column_can_fail(SjLevel *level, const Var *var);
extern bool sj_can_fail(SjLevel *level, Node *expr);
extern bool sj_level_can_fail(SjLevel *level);
extern bool sj_level_guards_constant(SjLevel *level);

#endif /* SJ_REWRITE_FAILURES_H */
