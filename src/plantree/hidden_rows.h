/*
 * hidden_rows.h
 *		Where a finished plan has rows that a policy or a barrier view hides.
 */
#ifndef SJ_PLANTREE_HIDDEN_ROWS_H
#define SJ_PLANTREE_HIDDEN_ROWS_H

#include "nodes/plannodes.h"

extern bool sj_scan_sees_hidden_rows(const PlannedStmt *stmt, Index scanrelid);
extern bool sj_plan_sees_hidden_rows(const PlannedStmt *stmt, Plan *plan);
extern bool sj_statement_hides_rows(const PlannedStmt *stmt);
extern bool sj_may_be_in_barrier(const PlannedStmt *stmt, Plan *plan);
extern bool sj_may_hide_input_rows(const PlannedStmt *stmt, Plan *plan);

#endif /* SJ_PLANTREE_HIDDEN_ROWS_H */
