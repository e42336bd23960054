/*
 * decision.h
 *		The decision log: what was done with each match, and why.
 *
 * A log is kept only while someone will read it, so a caller that has to work
 * for its detail text asks sj_log_active() first.
 */
#ifndef SJ_COMMON_DECISION_H
#define SJ_COMMON_DECISION_H

#include "common/context.h"
#include "common/reasons.h"
#include "common/settings.h"

typedef struct SjDecision
{
	SjFeature feature;
	SjVerdict verdict;
	char *detail; /* names the table, column or setting */
} SjDecision;

/*
 * When set, the next statement to be planned stores its decisions here, in
 * the memory context that it is planned in.  Planning resets the pointer.
 */
extern List **sj_log_reader;

extern void sj_log_report(List *decisions);

static inline bool
sj_log_active(void)
{
	return sj_context != NULL && sj_context->logging;
}

extern List *sj_take_decisions(SjTally *tally);
extern void sj_add_decisions(List *decisions, const SjTally *tally);
extern void sj_count_verdict(SjFeature feature, SjVerdict verdict);
extern SjDecision *sj_decide(SjFeature feature, SjVerdict verdict,
							 const char *fmt, ...) pg_attribute_printf(3, 4);
extern void sj_revise(SjDecision *decision, SjVerdict verdict, const char *fmt,
					  ...) pg_attribute_printf(3, 4);

#endif /* SJ_COMMON_DECISION_H */
