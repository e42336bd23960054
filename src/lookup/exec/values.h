/*
 * values.h
 *		Probing for several values in one run of a lookup.
 */
#ifndef SJ_LOOKUP_EXEC_VALUES_H
#define SJ_LOOKUP_EXEC_VALUES_H

#include "lookup/exec/state.h"

extern bool sj_probe_values(SjLookup *lookup);

#endif /* SJ_LOOKUP_EXEC_VALUES_H */
