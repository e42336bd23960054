/*
 * shapes.h
 *		Recognises the small expressions that rewrites and joins look for.
 */
#ifndef SJ_ANALYZE_SHAPES_H
#define SJ_ANALYZE_SHAPES_H

#include "nodes/parsenodes.h"

extern Node *sj_without_relabel(Node *expr);
extern Node *sj_strip_relabels(Node *expr);
extern Node *sj_strip_array_relabels(Node *array);
extern Var *sj_plain_column(Node *expr);

extern OpExpr *sj_binary_op(const Node *node);
extern OpExpr *sj_btree_equality(const Node *node);
extern bool sj_compares_columns(Node *expr);
extern Node *sj_null_tested(const Node *node, NullTestType type);
extern bool sj_tests_for_null(const Node *node, Node *operand);
extern OpExpr *sj_null_safe_equality(Expr *clause);
extern Node *sj_aggregate_argument(const Aggref *call);

extern SubLink *sj_bare_sublink(Node *condition, bool *negated);
extern Node *sj_sublink_output(const SubLink *sublink);
extern OpExpr *sj_comparison_of_column(const SubLink *sublink,
									   AttrNumber column);

extern Node *sj_bare_count(Node *count, bool *zero_if_null);
extern Node *sj_equated_with_integer(Node *condition, int64 *value);
extern Node *sj_compared_with_zero(Node *condition, bool *is_zero);

#endif /* SJ_ANALYZE_SHAPES_H */
