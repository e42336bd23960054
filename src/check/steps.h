/*
 * steps.h
 *		Describes each node of a finished plan, from the scans up.
 */
#ifndef SJ_CHECK_STEPS_H
#define SJ_CHECK_STEPS_H

#include "check/sites.h"

/* The main plan, and what runs come what may: pruning, and CTEs that write. */
extern List *sj_steps_of(const PlannedStmt *stmt, SjNumbering *numbering,
						 List **fixed_values);

#endif /* SJ_CHECK_STEPS_H */
