/*
 * link.h
 *		Linking lookups to the nodes above them, once the executor has started.
 */
#ifndef SJ_LOOKUP_EXEC_LINK_H
#define SJ_LOOKUP_EXEC_LINK_H

#include "executor/execdesc.h"

extern void sj_link_lookups(QueryDesc *query);

#endif /* SJ_LOOKUP_EXEC_LINK_H */
