/*
 * compat_exec.h
 *		Version differences that the join node meets.
 */
#ifndef SJ_COMPAT_EXEC_H
#define SJ_COMPAT_EXEC_H

#include "catalog/pg_proc.h"
#include "executor/instrument.h"
#include "miscadmin.h"
#include "utils/acl.h"

#if PG_VERSION_NUM < 160000
#define sj_check_execute(function)                                             \
	pg_proc_aclcheck(function, GetUserId(), ACL_EXECUTE)
#else
#define sj_check_execute(function)                                             \
	object_aclcheck(ProcedureRelationId, function, GetUserId(), ACL_EXECUTE)
#endif

/* Version 15 began to time temporary files. */
#if PG_VERSION_NUM < 150000
#define sj_add_temp_io_time(counter, elapsed) ((void) (elapsed))
#else
#define sj_add_temp_io_time(counter, elapsed)                                  \
	INSTR_TIME_ADD(pgBufferUsage.counter, elapsed)
#endif

#endif /* SJ_COMPAT_EXEC_H */
