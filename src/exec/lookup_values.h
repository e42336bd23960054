/*
 * lookup_values.h
 *		The several values that one run of a lookup may look for.
 */
#ifndef SJ_EXEC_LOOKUP_VALUES_H
#define SJ_EXEC_LOOKUP_VALUES_H

#include "exec/lookup_state.h"

extern bool sj_lookup_gather(SjLookup *lookup);

#endif /* SJ_EXEC_LOOKUP_VALUES_H */
