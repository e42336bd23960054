/*
 * explain.c
 *		What EXPLAIN shows for the join node.
 */
#include "postgres.h"

#include "nodes/makefuncs.h"
#include "utils/ruleutils.h"

#include "join/exec/explain.h"
#include "join/exec/node.h"
#include "join/exec/pushdown.h"

static char *
deparse(Node *expr, List *context)
{
	return deparse_expression(expr, context, true, false);
}

static void
show_condition(const char *label, List *clauses, List *context,
			   ExplainState *es)
{
	if (clauses != NIL)
		ExplainPropertyText(
			label, deparse((Node *) make_ands_explicit(clauses), context), es);
}

/* Describe a field, and take its expressions off the front of the list. */
static char *
describe_field(const SjField *field, List **fields, List *context)
{
	List *exprs = linitial(*fields);
	char *first = deparse(linitial(exprs), context);

	*fields = list_copy_tail(*fields, 1);
	switch (field->kind)
	{
		case SJ_TAKE_VALUE:
			return psprintf("%s%s", first,
							field->null_passes ? " (NULL counts)" : "");
		case SJ_TAKE_LOWER_BOUND:
			return psprintf("lower bound of %s", first);
		case SJ_TAKE_UPPER_BOUND:
			return psprintf("upper bound of %s", first);
		case SJ_TAKE_PERIOD_START:
		case SJ_TAKE_PERIOD_END:
			break;
	}
	return psprintf("%s of (%s, %s)",
					field->kind == SJ_TAKE_PERIOD_START ? "start" : "end",
					first, deparse(lsecond(exprs), context));
}

static char *
describe_rule(const SjRule *rule, List **fields, List *context)
{
	StringInfoData text;

	initStringInfo(&text);
	for (int i = 0; i < rule->norder; i++)
		appendStringInfo(&text, "%s%s %s", i > 0 ? " then " : "",
						 rule->order[i].greatest ? "greatest" : "least",
						 describe_field(&rule->order[i], fields, context));

	for (int i = 0; i < rule->ndistinct; i++)
		appendStringInfo(&text, "%s %s",
						 i > 0					? " and"
						 : rule->norder > 0		? " for two different"
						 : rule->ndistinct == 1 ? "two different"
												: "four that differ in",
						 describe_field(&rule->distinct[i], fields, context));
	return text.len > 0 ? text.data : "any row";
}

static void
show_summary(const SjNode *node, List *context, ExplainState *es)
{
	List *fields = sj_exprs(node, SJ_EXPRS_FIELDS);
	List *rules = NIL;

	if (node->strategy == SJ_RESIDUAL_SORTED)
		ExplainPropertyText(
			"Sorted By",
			psprintf("%s%s",
					 describe_field(&node->search->right, &fields, context),
					 node->search->right.greatest ? " DESC" : ""),
			es);
	else if (node->strategy != SJ_RESIDUAL_WITNESSES)
		return;

	for (int i = 0; i < node->summary.nrules; i++)
		rules = lappend(
			rules, describe_rule(&node->summary.rules[i], &fields, context));
	ExplainPropertyList("Witnesses", rules, es);
}

static void
show_size(const char *label, uint64 bytes, ExplainState *es)
{
	ExplainPropertyUInteger(label, "kB", (bytes + 1023) / 1024, es);
}

static void
show_counters(const SjNode *node, ExplainState *es)
{
	const SjJoinCounters *stats = &node->stats;

	/* Under row security, these counts would tell of hidden rows' values. */
	bool shows_values = !(node->flags & SJ_FLAG_SEES_HIDDEN_ROWS);

	if (shows_values)
		ExplainPropertyUInteger("Keys Built", NULL, stats->keys_built, es);
	ExplainPropertyUInteger("Batches", NULL, stats->extra_batches + 1, es);
	show_size("Peak Memory", stats->peak_memory, es);
	show_size("Disk Usage", stats->peak_disk + node->usage.peak_disk, es);
	ExplainPropertyUInteger("Right Rows Read", NULL, stats->rows_read[SJ_RIGHT],
							es);
	ExplainPropertyUInteger("Rows Skipped by Key Filter", NULL,
							stats->rows_skipped, es);
	ExplainPropertyBool("Stopped Early", stats->stopped_early, es);
	if (sj_prechecks_operands(node) && shows_values)
		ExplainPropertyUInteger("Right Rows Tested Pairwise", NULL,
								stats->failing_rows, es);
	if (stats->tables_reused > 0)
		ExplainPropertyUInteger("Runs Reusing Table", NULL,
								stats->tables_reused, es);
}

void
sj_explain(CustomScanState *css, List *ancestors, ExplainState *es)
{
	const SjNode *node = (SjNode *) css;
	CustomScan *plan = (CustomScan *) css->ss.ps.plan;
	List *exprs = plan->custom_exprs;
	List *context =
		set_deparse_context_plan(es->deparse_cxt, &plan->scan.plan, ancestors);
	int flags = sj_plan_flags(plan);

	ExplainPropertyText("Join Type", node->anti ? "Anti" : "Semi", es);
	ExplainPropertyText("Build Side",
						flags & SJ_FLAG_BUILD_LEFT ? "Left" : "Right", es);
	show_condition("Hash Cond", list_nth(exprs, SJ_EXPRS_KEYS), context, es);
	show_condition("Null-Aware Cond", list_nth(exprs, SJ_EXPRS_NULL_AWARE_KEYS),
				   context, es);
	show_condition("Residual", list_nth(exprs, SJ_EXPRS_RESIDUAL), context, es);
	show_summary(node, context, es);
	sj_pushdown_explain(node, es);
	if (flags & SJ_FLAG_RECHECK_USING)
		ExplainPropertyText("Recheck", "USING", es);
	if (es->analyze)
		show_counters(node, es);
}
