/*
 * conditions.h
 *		Brings conditions to one form, for matching.
 */
#ifndef SJ_ANALYZE_CONDITIONS_H
#define SJ_ANALYZE_CONDITIONS_H

#include "nodes/parsenodes.h"

extern Node *sj_normalize_condition(Node *condition);
extern Node *sj_normalize_plain_condition(Node *condition);

extern SubLink *sj_bare_sublink(Node *condition, bool *negated);
extern Node *sj_bare_count(Node *count, bool *zero_if_null);
extern Node *sj_equated_with_integer(Node *condition, int64 *value);
extern Node *sj_compared_with_zero(Node *condition, bool *is_zero);
extern Node *sj_make_boolean_test(Node *arg, BoolTestType type);

extern void sj_make_joins_inner(Query *query, List *joins);

#endif /* SJ_ANALYZE_CONDITIONS_H */
