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

/* ---- Query trees ---- */

/* ---- Paths and plans ---- */

/* ---- Executor ---- */

#endif /* SJ_COMPAT_H */
