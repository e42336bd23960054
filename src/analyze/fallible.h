/*
 * fallible.h
 *		Which operations can raise an error on some values but not on others.
 *
 * These look at one operation.  For a whole expression, see failures.h.
 */
#ifndef SJ_ANALYZE_FALLIBLE_H
#define SJ_ANALYZE_FALLIBLE_H

#include "nodes/pg_list.h"

extern bool sj_node_can_fail(Node *node);
extern bool sj_operator_can_fail(Oid opno);
extern bool sj_belongs_to_citext(Oid function);
extern bool sj_comparing_can_fail(Oid type);
extern bool sj_key_can_fail(Oid opno, Oid type, Oid collation);
extern bool sj_lacks_collation(const Node *operand, Oid collation);

extern bool sj_is_min_or_max(Oid aggregate);
extern int64 sj_literal_limit(const Node *limit);

/* For check_functions_in_node(). */
extern bool sj_is_users_function(Oid function, void *unused);

#endif /* SJ_ANALYZE_FALLIBLE_H */
