/*
 * keys.h
 *		Lets a few keys take the place of a scan, in a finished plan.
 */
#ifndef SJ_ATTACH_KEYS_H
#define SJ_ATTACH_KEYS_H

#include "nodes/plannodes.h"

extern void sj_attach_keys(PlannedStmt *stmt);

#endif /* SJ_ATTACH_KEYS_H */
