/*
 * privileges.h
 *		Keeps a rewritten statement's privilege errors as they were.
 */
#ifndef SJ_ANALYZE_PRIVILEGES_H
#define SJ_ANALYZE_PRIVILEGES_H

#include "nodes/parsenodes.h"
#include "nodes/plannodes.h"

extern bool sj_may_select_all(List *levels);
extern void sj_keep_privilege_checks(Query *query, int rtindex);

extern List *sj_called_functions(Query *statement);
extern bool sj_keeps_function_privileges(List *written, List *rewritten);
extern void sj_depend_on_function(PlannedStmt *plan, Oid function);
extern void sj_depend_on_privileges(PlannedStmt *plan,
									const PlannedStmt *as_written,
									List *written, List *rewritten);

#endif /* SJ_ANALYZE_PRIVILEGES_H */
