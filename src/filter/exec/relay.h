/*
 * relay.h
 *		The node that takes key filters across a Gather.
 */
#ifndef SJ_FILTER_EXEC_RELAY_H
#define SJ_FILTER_EXEC_RELAY_H

#include "filter/exec/target.h"

extern void sj_relay_forward(SjTarget *target);

#endif /* SJ_FILTER_EXEC_RELAY_H */
