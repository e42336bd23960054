/*
 * columns.h
 *		What can be proved about a column or an expression.
 */
#ifndef SJ_REWRITE_COLUMNS_H
#define SJ_REWRITE_COLUMNS_H

#include "rewrite/level.h"

extern Node *sj_strip_relabels(Node *expr);
extern Var *sj_plain_column(Node *expr);
extern List *sj_rejected_nulls(Node *condition);
extern bool sj_lists_column(List *vars, const Var *var);
extern bool sj_never_null(SjLevel *level, const SjScope *scope, Node *expr);
extern bool sj_output_never_null(SjLevel *level, AttrNumber column);
extern bool sj_operator_can_fail(Oid opno);
extern bool sj_can_fail(SjLevel *level, Node *expr);

#endif /* SJ_REWRITE_COLUMNS_H */
