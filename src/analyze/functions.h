/*
 * functions.h
 *		What kind of function or aggregate an OID names.
 */
#ifndef SJ_ANALYZE_FUNCTIONS_H
#define SJ_ANALYZE_FUNCTIONS_H

#include "nodes/primnodes.h"

extern bool sj_belongs_to_citext(Oid function);
extern bool sj_is_min_or_max(Oid aggregate);
extern bool sj_ignores_order(Oid aggregate);
extern bool sj_is_users_function(Oid function, void *unused);
extern bool sj_ignores_duplicates(const Aggref *call);
extern bool sj_anyone_may_execute(Oid function);

#endif /* SJ_ANALYZE_FUNCTIONS_H */
