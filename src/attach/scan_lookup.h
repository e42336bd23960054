/*
 * scan_lookup.h
 *		A lookup in place of a scan that is rerun with "column = outer value".
 */
#ifndef SJ_ATTACH_SCAN_LOOKUP_H
#define SJ_ATTACH_SCAN_LOOKUP_H

#include "attach/rerun.h"

extern SjVerdict sj_attach_scan_lookup(const SjRerun *rerun, Plan *parent,
									   Plan **slot);

#endif /* SJ_ATTACH_SCAN_LOOKUP_H */
