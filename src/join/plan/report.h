/*
 * report.h
 *		One entry in the decision log for each join and feature.
 */
#ifndef SJ_JOIN_PLAN_REPORT_H
#define SJ_JOIN_PLAN_REPORT_H

#include "join/plan/candidate.h"

extern void sj_report(const SjCandidate *join, SjFeature feature,
					  SjVerdict verdict, const char *fmt, ...)
	pg_attribute_printf(4, 5);
extern const char *sj_size_text(double bytes);

#endif /* SJ_JOIN_PLAN_REPORT_H */
