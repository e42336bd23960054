/*
 * sql_bodies.h
 *		Is an SQL function more volatile than it is declared?
 */
#ifndef SJ_ANALYZE_SQL_BODIES_H
#define SJ_ANALYZE_SQL_BODIES_H

#include "nodes/nodes.h"

/* Takes any node of a finished plan's expression, and ignores its arguments. */
extern bool sj_hides_volatile_call(Node *node);

#endif /* SJ_ANALYZE_SQL_BODIES_H */
