/*
 * filter_relay.h
 *		The node that takes key filters across a Gather.
 */
#ifndef SJ_EXEC_FILTER_RELAY_H
#define SJ_EXEC_FILTER_RELAY_H

#include "filter/target.h"

extern void sj_relay_forward(SjTarget *target);

#endif /* SJ_EXEC_FILTER_RELAY_H */
