/*
 * explain.c
 *		The lines that EXPLAIN shows for a Keys node.
 */
#include "postgres.h"

#include "nodes/makefuncs.h"
#include "utils/builtins.h"
#include "utils/lsyscache.h"
#include "utils/ruleutils.h"

#include "common/compat.h"
#include "keyscan/exec/explain.h"
#include "keyscan/exec/state.h"

/*
 * As for a scan.  The count leaves out the rows that keys found, and includes
 * those that a filter made from the qual's constants removed inside the scan.
 */
static void
explain_qual(PlanState *node, List *ancestors, ExplainState *es)
{
	Expr *qual = make_ands_explicit(((CustomScan *) node->plan)->custom_exprs);
	List *context =
		set_deparse_context_plan(es->deparse_cxt, node->plan, ancestors);
	double removed;

	ExplainPropertyText(
		"Filter",
		deparse_expression((Node *) qual, context, es->verbose, false), es);
	if (!es->analyze || node->instrument == NULL)
		return;

	removed = node->instrument->nfiltered1 +
			  outerPlanState(node)->instrument->nfiltered1;
	if (removed > 0 || es->format != EXPLAIN_FORMAT_TEXT)
		ExplainPropertyFloat("Rows Removed by Filter", NULL,
							 removed / Max(node->instrument->nloops, 1), 0, es);
}

static const char *
describe_source(const SjKeySource *source)
{
	if (source->kind == SJ_KEYS_HASHED)
		return psprintf("SubPlan %d", source->plan_id);
	if (source->kind == SJ_KEYS_TABLE)
		return psprintf("a table of SubPlan %d", source->plan_id);
	return source->kind == SJ_KEYS_ARRAY ? "an array" : "a value";
}

static void
describe_arm(StringInfo text, const SjKeyArm *arm)
{
	const char *index = get_rel_name(arm->index);

	if (arm->source.kind == SJ_KEYS_CONDITION)
		appendStringInfoString(text, "a condition on no column");
	else
		appendStringInfo(text, "%s to %s%s", describe_source(&arm->source),
						 arm->seeks ? "seeks in " : "",
						 index != NULL			  ? quote_identifier(index)
						 : OidIsValid(arm->index) ? "a dropped index"
												  : "the partition bounds");
}

void
sj_explain_keys(CustomScanState *css, List *ancestors, ExplainState *es)
{
	SjKeysState *state = (SjKeysState *) css;
	StringInfoData text;
	ListCell *route;
	ListCell *arm;

	explain_qual(&css->ss.ps, ancestors, es);
	initStringInfo(&text);
	foreach (route, state->spec.routes)
		foreach (arm, (List *) lfirst(route))
		{
			if (text.len > 0)
				appendStringInfoString(
					&text, foreach_current_index(arm) > 0 ? ", " : "; or ");
			describe_arm(&text, lfirst(arm));
		}
	ExplainPropertyText("Keys From", text.data, es);
	if (!es->analyze)
		return;

	ExplainPropertyInteger("Runs by Keys", NULL, state->runs_by_keys, es);
	if (state->runs_skipped > 0)
		ExplainPropertyInteger("Runs Skipped", NULL, state->runs_skipped, es);
	if (state->runs_by_keys > 0 && !state->spec.hides_rows)
	{
		ExplainPropertyInteger("Keys", NULL, state->keys_sent, es);
		if (state->fetch != NULL)
			ExplainPropertyInteger("Rows Found by Keys", NULL,
								   state->rows_found, es);
	}
}
