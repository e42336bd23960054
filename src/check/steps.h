/*
 * steps.h
 *		Describes each node of a finished plan, from the scans up.
 */
#ifndef SJ_CHECK_STEPS_H
#define SJ_CHECK_STEPS_H

#include "check/sites.h"

/* The main plan, and then each CTE that writes: those run come what may. */
extern List *sj_steps_of(const PlannedStmt *stmt, SjNumbering *numbering,
						 List **fixed_values);

#endif /* SJ_CHECK_STEPS_H */
