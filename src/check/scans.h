/*
 * scans.h
 *		The facts of the rows that a scan returns.
 */
#ifndef SJ_CHECK_SCANS_H
#define SJ_CHECK_SCANS_H

#include "check/sites.h"

extern void sj_visit_scan(SjCheckVisit *visit);

#endif /* SJ_CHECK_SCANS_H */
