/*
 * decision.c
 *		The decision log: what was done with each match, and why.
 */
#include "postgres.h"

#include "mb/pg_wchar.h"

#include "common/decision.h"

List **sj_log_reader = NULL;

/* Send the final decisions to the client or the server's log. */
void
sj_log_report(List *decisions)
{
	ListCell *lc;

	foreach (lc, decisions)
	{
		const SjDecision *decision = lfirst(lc);
		const char *feature = sj_feature_name(decision->feature);

		ereport(DEBUG1,
				(decision->verdict == SJ_ACCEPT
					 ? errmsg_internal("pg_semijoin: %s applied", feature)
					 : errmsg_internal("pg_semijoin: %s declined: %s", feature,
									   sj_reason(decision->verdict)->code),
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
	decision->detail = MemoryContextStrdup(sj_context->memory, text);
}

/* For a caller that skips sj_decide() because no log is being kept. */
void
sj_count_verdict(SjFeature feature, SjVerdict verdict)
{
	if (verdict == SJ_ACCEPT)
		sj_context->tally.applied |= SJ_FEATURE_BIT(feature);
	else if (verdict != SJ_REFUSE_SETTING_OFF)
		sj_context->tally.refusals[feature] = verdict;
}

/* Record a decision.  Returns NULL when no log is being kept. */
SjDecision *
sj_decide(SjFeature feature, SjVerdict verdict, const char *fmt, ...)
{
	MemoryContext old;
	SjDecision *decision;
	va_list args;

	sj_count_verdict(feature, verdict);
	if (!sj_log_active())
		return NULL;

	/* The genetic optimizer plans joins in a short-lived context. */
	old = MemoryContextSwitchTo(sj_context->memory);
	decision = palloc0(sizeof(SjDecision));
	sj_context->decisions = lappend(sj_context->decisions, decision);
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

/* Empty the log, since what is in it may be about a plan that is not kept. */
List *
sj_take_decisions(SjTally *tally)
{
	List *decisions = sj_context->decisions;

	*tally = sj_context->tally;
	sj_context->tally = (SjTally){0};
	sj_context->decisions = NIL;
	return decisions;
}

/* Put back what sj_take_decisions() took. */
void
sj_add_decisions(List *decisions, const SjTally *tally)
{
	sj_context->decisions = list_concat(sj_context->decisions, decisions);
	sj_context->tally.applied |= tally->applied;
	for (int i = 0; i < SJ_NUM_FEATURES; i++)
	{
		if (tally->refusals[i] != SJ_ACCEPT)
			sj_count_verdict((SjFeature) i, tally->refusals[i]);
	}
}
