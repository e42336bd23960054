/*
 * gate.h
 *		What happens before a scan is read.
 */
#ifndef SJ_FILTER_EXEC_GATE_H
#define SJ_FILTER_EXEC_GATE_H

#include "filter/exec/target.h"

extern bool sj_gate_is_shut(SjTarget *target, bool *settled);

#endif /* SJ_FILTER_EXEC_GATE_H */
