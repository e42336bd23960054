/*
 * hazards.h
 *		Is part of a finished plan safe to skip, or to repeat?
 */
#ifndef SJ_PLANTREE_HAZARDS_H
#define SJ_PLANTREE_HAZARDS_H

#include "nodes/plannodes.h"

/* What running a plan or an expression involves: a set of the flags below. */
typedef int SjHazards;

#define SJ_CALLS_STABLE 0x01
#define SJ_CALLS_VOLATILE 0x02
#define SJ_LOCKS_ROWS 0x04
#define SJ_ADVANCES_EFFECTS                                                    \
	0x08 /* of a CTE, which runs as far as it is read                          \
		  */
#define SJ_EFFECTS (SJ_CALLS_VOLATILE | SJ_LOCKS_ROWS | SJ_ADVANCES_EFFECTS)

/* A second scan may give other rows, as that of a foreign table may. */
#define SJ_READS_UNREPEATABLY 0x10

/* Whether a run fails may depend on whether there was an earlier one. */
#define SJ_REMEMBERS_RUNS 0x20

/* The user could tell if it were evaluated on fewer rows. */
#define SJ_SKIPPING_SHOWS 0x40

/* These can change what a stable function returns within a statement. */
#define SJ_CHANGES_SETTINGS 0x80
#define SJ_MOVES_SEQUENCE 0x100
#define SJ_MAY_READ_SEQUENCE 0x200 /* which no snapshot holds still */

extern SjHazards sj_plan_hazards(const PlannedStmt *stmt, Plan *plan);
extern SjHazards sj_expr_hazards(const PlannedStmt *stmt, const void *expr);

static inline bool
sj_skipping_shows(const PlannedStmt *stmt, const void *expr)
{
	return (sj_expr_hazards(stmt, expr) & SJ_SKIPPING_SHOWS) != 0;
}

static inline bool
sj_skipping_rows_shows(const PlannedStmt *stmt, Plan *plan)
{
	return (sj_plan_hazards(stmt, plan) & SJ_SKIPPING_SHOWS) != 0;
}

static inline bool
sj_evaluation_has_effects(const PlannedStmt *stmt, const void *expr)
{
	return (sj_expr_hazards(stmt, expr) & SJ_EFFECTS) != 0;
}

extern bool sj_statement_has_effects(const PlannedStmt *stmt);
extern bool sj_stable_calls_may_change(const PlannedStmt *stmt);
extern bool sj_scan_is_unrepeatable(const PlannedStmt *stmt, const Plan *plan);

extern bool sj_expr_can_fail(const PlannedStmt *stmt, const void *expr);
extern bool sj_expr_is_harmless(const PlannedStmt *stmt, const void *expr,
								bool hidden);
extern bool sj_may_take_long(void *expr);
extern bool sj_plan_node_can_fail(const PlannedStmt *stmt, Plan *plan);
extern bool sj_plan_can_fail(const PlannedStmt *stmt, Plan *plan);

#endif /* SJ_PLANTREE_HAZARDS_H */
