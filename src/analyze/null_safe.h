/*
 * null_safe.h
 *		The spellings of an equality in which NULL equals NULL.
 */
#ifndef SJ_ANALYZE_NULL_SAFE_H
#define SJ_ANALYZE_NULL_SAFE_H

#include "nodes/primnodes.h"

extern OpExpr *sj_null_safe_equality(Expr *clause);
extern bool sj_tests_for_null(const Node *node, Node *operand);

#endif /* SJ_ANALYZE_NULL_SAFE_H */
