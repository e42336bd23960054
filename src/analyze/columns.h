/*
 * columns.h
 *		Which column an expression amounts to, and whether it can be NULL.
 */
#ifndef SJ_ANALYZE_COLUMNS_H
#define SJ_ANALYZE_COLUMNS_H

#include "analyze/query_level.h"

extern Node *sj_without_relabel(Node *expr);
extern Node *sj_strip_relabels(Node *expr);
extern Node *sj_strip_array_relabels(Node *array);
extern Node *sj_output_expr(const SjQueryLevel *level, AttrNumber column);
extern Var *sj_plain_column(Node *expr);
extern List *sj_rejected_nulls(Node *condition);
extern bool sj_lists_column(List *vars, const Var *var);
extern bool sj_never_null(SjQueryLevel *level, const SjScope *scope,
						  Node *expr);
extern bool sj_output_never_null(SjQueryLevel *level, AttrNumber column);

#endif /* SJ_ANALYZE_COLUMNS_H */
