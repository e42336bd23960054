/*
 * attach.c
 *		Adds the run-time features to a finished plan.
 */
#include "postgres.h"

#include "attach/attach.h"

void
sj_attach(PlannedStmt *stmt)
{
}
