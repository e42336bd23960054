/*
 * scan_filter.h
 *		Applies key filters inside one of core's plan nodes.
 */
#ifndef SJ_FILTER_EXEC_SCAN_FILTER_H
#define SJ_FILTER_EXEC_SCAN_FILTER_H

#include "filter/exec/target.h"

extern void sj_attach_targets(List *targets);
extern void sj_suspend_target(SjTarget *target);

#endif /* SJ_FILTER_EXEC_SCAN_FILTER_H */
