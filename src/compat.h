/*
 * compat.h
 *		Every difference between the supported server versions.
 *
 * Callers are written against the newest API.
 */
#ifndef SJ_COMPAT_H
#define SJ_COMPAT_H

#if PG_VERSION_NUM < 140000 || PG_VERSION_NUM >= 190000
#error "pg_semijoin supports PostgreSQL 14 to 18"
#endif

/* ---- Settings and SQL functions ---- */

#if PG_VERSION_NUM < 150000
#define MarkGUCPrefixReserved(prefix) EmitWarningsOnPlaceholders(prefix)
#endif

#include "parser/analyze.h"
#include "utils/guc_tables.h"

#if PG_VERSION_NUM < 150000
#define parse_analyze_varparams(stmt, text, types, count, env)                 \
	parse_analyze_varparams(stmt, text, types, count)
#define sj_is_merge(stmt) false
#else
#define sj_is_merge(stmt) IsA(stmt, MergeStmt)
#endif

/* The record of a built-in setting. */
static inline struct config_generic *
sj_find_setting(const char *name)
{
#if PG_VERSION_NUM < 160000
	struct config_generic **setting = get_guc_variables();

	while (strcmp((*setting)->name, name) != 0)
		setting++;
	return *setting;
#else
	return find_option(name, false, false, ERROR);
#endif
}

/* ---- Query trees ---- */

/* ---- Paths and plans ---- */

/* ---- Executor ---- */

#endif /* SJ_COMPAT_H */
