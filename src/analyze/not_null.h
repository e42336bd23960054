/*
 * not_null.h
 *		Can a column be NULL?
 */
#ifndef SJ_ANALYZE_NOT_NULL_H
#define SJ_ANALYZE_NOT_NULL_H

#include "analyze/query_level.h"

extern Node *sj_output_expr(const SjQueryLevel *level, AttrNumber column);
extern List *sj_rejected_nulls(Node *condition);
extern bool sj_lists_column(List *vars, const Var *var);
extern bool sj_never_null(SjQueryLevel *level, const SjJoinScope *scope,
						  Node *expr);
extern bool sj_output_never_null(SjQueryLevel *level, AttrNumber column);

#endif /* SJ_ANALYZE_NOT_NULL_H */
