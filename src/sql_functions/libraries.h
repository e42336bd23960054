/*
 * libraries.h
 *		Which libraries a new session in this database will load.
 *
 * A list of libraries is a List of C strings.
 */
#ifndef SJ_SQL_FUNCTIONS_LIBRARIES_H
#define SJ_SQL_FUNCTIONS_LIBRARIES_H

#include "nodes/pg_list.h"

#define SJ_LIBRARY "pg_semijoin"
#define SJ_SESSION_PRELOAD "session_preload_libraries"

extern bool sj_is_our_library(const char *entry);
extern bool sj_lists_our_library(List *libraries);
extern bool sj_shared_preloaded(void);

/* Levels of session_preload_libraries.  Each hides all of the next one. */
extern bool sj_role_libraries(Oid role, List **libraries);
extern List *sj_database_libraries(void);
extern List *sj_inherited_libraries(void);

/* The roles that have a list of their own in this database. */
extern List *sj_roles_with_libraries(void);

#endif /* SJ_SQL_FUNCTIONS_LIBRARIES_H */
