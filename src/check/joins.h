/*
 * joins.h
 *		The facts of the rows that a join returns, and the pairs that it tests.
 */
#ifndef SJ_CHECK_JOINS_H
#define SJ_CHECK_JOINS_H

#include "check/sites.h"

extern void sj_visit_join(SjCheckVisit *visit);

#endif /* SJ_CHECK_JOINS_H */
