/*
 * describe.c
 *		Puts a rewrite's decisions into words.
 *
 * A refusal reads "spelling on table: obstacle (column); what would help".
 */
#include "postgres.h"

#include "lib/stringinfo.h"
#include "parser/parsetree.h"
#include "utils/builtins.h"
#include "utils/lsyscache.h"

#include "rewrite/describe.h"

static void
append_subject(StringInfo text, const SjRewrite *rewrite,
			   const RangeTblEntry *table)
{
	appendStringInfoString(text, rewrite->spelling);
	if (table == NULL)
		return;

	appendStringInfo(text, " on \"%s\"",
					 table->rtekind == RTE_RELATION ? get_rel_name(table->relid)
					 : table->rtekind == RTE_CTE	? table->ctename
													: table->eref->aliasname);
}

static void
append_column(StringInfo text, const SjQueryLevel *level, const Var *column)
{
	RangeTblEntry *rte = rt_fetch(column->varno, level->query->rtable);

	appendStringInfo(text, " (%s.%s)", rte->eref->aliasname,
					 get_rte_attribute_name(rte, column->varattno));
}

/* Record the verdict on a match.  Call this before applying anything. */
SjDecision *
sj_record_match(const SjRewrite *rewrite, const SjMatch *match)
{
	const SjReason *reason = sj_reason(match->verdict);
	SjDecision *decision;
	StringInfoData text;
	char *subject;

	if (!sj_log_active())
		return NULL;

	initStringInfo(&text);
	append_subject(&text, rewrite, match->table);
	subject = pstrdup(text.data);

	if (match->verdict == SJ_ACCEPT)
		appendStringInfo(&text, " runs as %s", rewrite->result);
	else if (match->verdict == SJ_REFUSE_SETTING_OFF)
		appendStringInfo(&text, ": pg_semijoin.%s is off",
						 sj_feature_name(rewrite->feature));
	else
	{
		appendStringInfo(&text, ": %s", reason->obstacle);
		if (match->column != NULL)
			append_column(&text, match->level, match->column);
		if (reason->remedy != NULL)
			appendStringInfo(&text, "; %s", reason->remedy);
	}

	decision = sj_decide(rewrite->feature, match->verdict, "%s", text.data);
	decision->subject = subject;
	return decision;
}

/* An accepted match is not used after all.  A loss on cost says why. */
void
sj_record_loss(SjDecision *decision, SjVerdict verdict, const char *why)
{
	if (why == NULL)
		sj_revise(decision, verdict, "%s: %s", decision->subject,
				  sj_reason_text(verdict));
	else
		sj_revise(decision, verdict,
				  "%s: %s; pg_semijoin.%s = force would rewrite it",
				  decision->subject, why, sj_feature_name(decision->feature));
}
