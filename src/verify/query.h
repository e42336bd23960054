/*
 * query.h
 *		Self-check: could the parser have made this Query?
 */
#ifndef SJ_VERIFY_QUERY_H
#define SJ_VERIFY_QUERY_H

#include "nodes/parsenodes.h"

#ifdef USE_ASSERT_CHECKING
extern void sj_verify_query(Query *query);
#else
#define sj_verify_query(query) ((void) 0)
#endif

#endif /* SJ_VERIFY_QUERY_H */
