/*
 * describe.c
 *		Puts a rewrite's decisions into words.
 *
 * A refusal reads "spelling on table: obstacle (column); what would help".
 */
#include "postgres.h"

#include "lib/stringinfo.h"
#include "parser/parsetree.h"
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

/*
 * Record the verdict on a match, before anything is applied.  "why" gives the
 * figures behind a verdict on cost, or is NULL.
 */
void
sj_record_match(const SjRewrite *rewrite, const SjMatch *match, const char *why)
{
	const SjReason *reason = sj_reason(match->verdict);
	const char *feature = sj_feature_name(rewrite->feature);
	StringInfoData text;

	if (!sj_log_active())
	{
		sj_count_verdict(rewrite->feature, match->verdict);
		return;
	}

	initStringInfo(&text);
	append_subject(&text, rewrite, match->table);
	if (match->verdict == SJ_ACCEPT)
		appendStringInfo(&text, " runs as %s", rewrite->result);
	else if (match->verdict == SJ_REFUSE_SETTING_OFF)
		appendStringInfo(&text, ": pg_semijoin.%s is off", feature);
	else if (why != NULL)
		appendStringInfo(&text, ": %s; pg_semijoin.%s = force would rewrite it",
						 why, feature);
	else
	{
		appendStringInfo(&text, ": %s", reason->obstacle);
		if (match->column != NULL)
			append_column(&text, match->level, match->column);
		if (reason->remedy != NULL)
			appendStringInfo(&text, "; %s", reason->remedy);
	}
	sj_decide(rewrite->feature, match->verdict, "%s", text.data);
}
