/*
 * report.c
 *		One entry in the decision log for each join and feature.
 *
 * The planner tries the same right side with many left sides, and each pair of
 * partitions.  The log keeps the attempt that got furthest.
 */
#include "postgres.h"

#include <math.h>

#include "lib/stringinfo.h"
#include "miscadmin.h"
#include "utils/builtins.h"
#include "utils/lsyscache.h"

#include "join/plan/join_notes.h"
#include "join/plan/report.h"

typedef struct SjReport
{
	Relids right;
	SjDecision *decision;
} SjReport;

/* Did one attempt get further than another?  Costing a path comes last. */
static bool
got_further(SjVerdict verdict, SjVerdict other)
{
	SjReasonKind kind = sj_reason(verdict)->kind;
	SjReasonKind other_kind = sj_reason(other)->kind;

	if (kind != other_kind)
		return kind > other_kind;
	return verdict == SJ_REFUSE_COSTLIER && other != SJ_REFUSE_COSTLIER;
}

/* A subquery's made-up name says nothing, so name the first table in it. */
static const char *
table_name(const RangeTblEntry *entry)
{
	ListCell *lc;

	check_stack_depth();
	if (entry->rtekind == RTE_RELATION)
		return get_rel_name(entry->relid);
	if (entry->rtekind != RTE_SUBQUERY || entry->subquery == NULL)
		return entry->eref->aliasname;

	foreach (lc, entry->subquery->rtable)
	{
		const RangeTblEntry *inner = lfirst(lc);

		if (inner->inFromCl && inner->rtekind != RTE_JOIN)
			return table_name(inner);
	}
	return entry->eref->aliasname;
}

static char *
side_name(const SjCandidate *join, SjSideId side)
{
	Relids relids = sj_parent_relids(join->rels[side]);
	StringInfoData name;

	initStringInfo(&name);
	for (int relid = -1; (relid = bms_next_member(relids, relid)) >= 0;)
	{
		if (join->root->simple_rel_array[relid] != NULL)
			appendStringInfo(&name, "%s%s", name.len > 0 ? ", " : "",
							 quote_identifier(table_name(
								 join->root->simple_rte_array[relid])));
	}
	return name.data;
}

static SjReport *
find_report(const SjJoinNotes *notes, Relids right, SjFeature feature)
{
	ListCell *lc;

	foreach (lc, notes->reports)
	{
		SjReport *report = lfirst(lc);

		if (report->decision->feature == feature &&
			bms_equal(report->right, right))
			return report;
	}
	return NULL;
}

static SjReport *
add_report(SjJoinNotes *notes, Relids right, SjFeature feature)
{
	MemoryContext old = MemoryContextSwitchTo(notes->root->planner_cxt);
	SjReport *report = palloc(sizeof(SjReport));

	report->right = bms_copy(right);
	report->decision = sj_decide(feature, SJ_REFUSE_SETTING_OFF, "%s", "");
	notes->reports = lappend(notes->reports, report);
	MemoryContextSwitchTo(old);
	return report;
}

void
sj_report(const SjCandidate *join, SjFeature feature, SjVerdict verdict,
		  const char *fmt, ...)
{
	Relids right = sj_parent_relids(join->rels[SJ_RIGHT]);
	SjJoinNotes *notes;
	SjReport *report;
	char text[256];
	va_list args;

	/* A rewrite reports on the joins that it makes. */
	if (feature == SJ_REWRITE_TO_SEMIJOIN && join->null_safe_keys == 0)
		return;

	if (!sj_log_active() && verdict != SJ_ACCEPT &&
		sj_context->tally.refusals[feature] == verdict)
		return;

	/* Nobody asks why an ordinary join stayed one. */
	if (verdict != SJ_ACCEPT && sj_candidate_is_ordinary(join))
		return;

	sj_count_verdict(feature, verdict);
	if (!sj_log_active())
		return;

	notes = sj_join_notes(join->root);
	if ((report = find_report(notes, right, feature)) == NULL)
		report = add_report(notes, right, feature);
	else if (!got_further(verdict, report->decision->verdict))
		return;

	va_start(args, fmt);
	vsnprintf(text, sizeof(text), fmt, args);
	va_end(args);
	sj_revise(report->decision, verdict, "%s join of %s with %s: %s",
			  join->jointype == JOIN_ANTI ? "anti" : "semi",
			  side_name(join, SJ_LEFT), side_name(join, SJ_RIGHT), text);
}

/* Rounded down, so that a size below a threshold never reads as equal to it. */
const char *
sj_size_text(double bytes)
{
	static const char *const units[] = {"bytes", "kB", "MB", "GB", "TB"};
	int unit = 0;

	if (!sj_log_active())
		return "";

	for (; bytes >= 1024 && unit < (int) lengthof(units) - 1; unit++)
		bytes /= 1024;
	return psprintf("%g %s", bytes < 10 ? floor(bytes * 10) / 10 : floor(bytes),
					units[unit]);
}
