/*
 * decision.h
 *		The decision log: what was done with each match, and why.
 *
 * A log is kept only while someone will read it, so a caller that has to work
 * for its detail text asks sj_log_active() first.
 */
#ifndef SJ_DECISION_H
#define SJ_DECISION_H

#include "nodes/pg_list.h"

#include "settings.h"

/* Each line of a .def file is SJ_REASON(enum suffix, name that users see). */
typedef enum SjVerdict
{
	SJ_ACCEPT,
	SJ_REFUSE_SETTING_OFF,
	SJ_REFUSE_COSTLIER,
	SJ_REFUSE_VOLATILE,
#define SJ_REASON(id, name) SJ_REFUSE_##id,
#include "plan/reasons.def"
#include "rewrite/reasons.def"
#undef SJ_REASON
} SjVerdict;

typedef struct SjDecision
{
	SjFeature feature;
	SjVerdict verdict;
	char *detail; /* names the table, column or setting */
} SjDecision;

/* The decisions about one statement. */
typedef struct SjLog
{
	struct SjLog *outer; /* planning can nest */
	MemoryContext context;
	List **reader;
	bool active;
	List *decisions;
	List *plan_levels; /* see plan/level.h */
} SjLog;

/* The log of the statement being planned, or NULL. */
extern SjLog *sj_log;

/*
 * When set, the next statement to be planned stores its decisions here, in
 * the memory context that it is planned in.  Planning resets the pointer.
 */
extern List **sj_log_reader;

extern void sj_log_open(SjLog *log);
extern void sj_log_close(SjLog *log);
extern void sj_log_report(const SjLog *log);

static inline bool
sj_log_active(void)
{
	return sj_log != NULL && sj_log->active;
}

extern SjDecision *sj_decide(SjFeature feature, SjVerdict verdict,
							 const char *fmt, ...) pg_attribute_printf(3, 4);
extern void sj_revise(SjDecision *decision, SjVerdict verdict, const char *fmt,
					  ...) pg_attribute_printf(3, 4);
extern const char *sj_verdict_name(SjVerdict verdict);

#endif /* SJ_DECISION_H */
