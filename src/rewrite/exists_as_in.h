/*
 * exists_as_in.h
 *		Writes an EXISTS under OR as IN, which the planner prices as hashed.
 */
#ifndef SJ_REWRITE_EXISTS_AS_IN_H
#define SJ_REWRITE_EXISTS_AS_IN_H

#include "nodes/parsenodes.h"
#include "nodes/plannodes.h"

extern Query *sj_copy_with_in(Query *statement, List *sublinks);
extern bool sj_has_hashed_test(Plan *plan);
extern bool sj_has_unhashed_in(Plan *plan);

#endif /* SJ_REWRITE_EXISTS_AS_IN_H */
