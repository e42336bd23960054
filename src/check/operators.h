/*
 * operators.h
 *		May every role execute the operators of a finished plan?
 */
#ifndef SJ_CHECK_OPERATORS_H
#define SJ_CHECK_OPERATORS_H

#include "nodes/plannodes.h"

extern bool sj_rely_on_public_operators(const PlannedStmt *stmt);

#endif /* SJ_CHECK_OPERATORS_H */
