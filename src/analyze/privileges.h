/*
 * privileges.h
 *		Keeps a rewritten statement's privilege errors as they were.
 */
#ifndef SJ_ANALYZE_PRIVILEGES_H
#define SJ_ANALYZE_PRIVILEGES_H

#include "nodes/parsenodes.h"

extern bool sj_may_select_all(List *levels);
extern void sj_keep_privilege_checks(Query *query, int rtindex);

#endif /* SJ_ANALYZE_PRIVILEGES_H */
