/*
 * compare.h
 *		Which of two finished plans is the better?
 */
#ifndef SJ_CHOOSE_COMPARE_H
#define SJ_CHOOSE_COMPARE_H

#include "nodes/plannodes.h"

/* Costs this close are a tie, which goes to the query as written. */
#define SJ_COST_FUZZ 1.01

/*
 * The planner prices index probes as reads from disk, though repeated ones are
 * mostly cached.  A plan that gives them up has to be this much cheaper.
 */
#define SJ_CACHED_READ_FACTOR 5.0

extern bool sj_reads_index(Plan *plan);
extern Cost sj_statement_cost(const PlannedStmt *stmt, int cursor_options);
extern bool sj_is_clearly_cheaper(PlannedStmt *challenger, PlannedStmt *holder,
								  int cursor_options);

#endif /* SJ_CHOOSE_COMPARE_H */
