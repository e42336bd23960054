/*
 * decision.c
 *		The decision log: what was done with each match, and why.
 */
#include "postgres.h"

#include "mb/pg_wchar.h"

#include "decision.h"

SjLog *sj_log = NULL;
List **sj_log_reader = NULL;

static const char *const verdict_names[] = {
	[SJ_ACCEPT] = "applied",
	[SJ_REFUSE_SETTING_OFF] = "setting_off",
	[SJ_REFUSE_COSTLIER] = "not_cheaper",
	[SJ_REFUSE_VOLATILE] = "volatile_function",
#define SJ_REASON(id, name) [SJ_REFUSE_##id] = (name),
#include "plan/reasons.def"
#include "rewrite/reasons.def"
#undef SJ_REASON
};

const char *
sj_verdict_name(SjVerdict verdict)
{
	return verdict_names[verdict];
}

/* Start a statement's log.  The caller closes it, also on error. */
void
sj_log_open(SjLog *log)
{
	log->outer = sj_log;
	log->context = CurrentMemoryContext;
	log->reader = sj_log_reader;
	log->active = log->reader != NULL || message_level_is_interesting(DEBUG1);
	log->decisions = NIL;
	log->plan_levels = NIL;
	sj_log = log;
	sj_log_reader = NULL;
}

void
sj_log_close(SjLog *log)
{
	sj_log = log->outer;
}

/* Hand the final decisions to whoever asked for them. */
void
sj_log_report(const SjLog *log)
{
	ListCell *lc;

	if (log->reader != NULL)
		*log->reader = log->decisions;

	foreach (lc, log->decisions)
	{
		const SjDecision *decision = lfirst(lc);
		const char *feature = sj_feature_name(decision->feature);

		ereport(DEBUG1,
				(decision->verdict == SJ_ACCEPT
					 ? errmsg_internal("pg_semijoin: %s applied", feature)
					 : errmsg_internal("pg_semijoin: %s declined: %s", feature,
									   sj_verdict_name(decision->verdict)),
				 errdetail_internal("%s", decision->detail)));
	}
}

/* Details are short phrases, so a longer one is cut at a character boundary. */
#define MAX_DETAIL 1024

static void pg_attribute_printf(2, 0)
	set_detail(SjDecision *decision, const char *fmt, va_list args)
{
	char text[MAX_DETAIL];
	int length = vsnprintf(text, sizeof(text), fmt, args);

	length = Min(length, MAX_DETAIL - 1);
	text[pg_mbcliplen(text, length, length)] = '\0';
	decision->detail = MemoryContextStrdup(sj_log->context, text);
}

/* Record a decision.  Returns NULL when no log is being kept. */
SjDecision *
sj_decide(SjFeature feature, SjVerdict verdict, const char *fmt, ...)
{
	MemoryContext old;
	SjDecision *decision;
	va_list args;

	if (!sj_log_active())
		return NULL;

	/* The genetic optimizer plans joins in a short-lived context. */
	old = MemoryContextSwitchTo(sj_log->context);
	decision = palloc0(sizeof(SjDecision));
	sj_log->decisions = lappend(sj_log->decisions, decision);
	MemoryContextSwitchTo(old);

	decision->feature = feature;
	decision->verdict = verdict;
	va_start(args, fmt);
	set_detail(decision, fmt, args);
	va_end(args);
	return decision;
}

/* Change what sj_decide() recorded, if it recorded anything. */
void
sj_revise(SjDecision *decision, SjVerdict verdict, const char *fmt, ...)
{
	va_list args;

	if (decision == NULL)
		return;

	decision->verdict = verdict;
	va_start(args, fmt);
	set_detail(decision, fmt, args);
	va_end(args);
}
