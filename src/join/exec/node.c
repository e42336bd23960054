/*
 * node.c
 *		Reading the join node's two children.
 */
#include "postgres.h"

#include "join/exec/node.h"
#include "runtime/precheck.h"

/* The left side comes first, as its columns do in the scan slot. */
void
sj_side_init(SjNode *node, SjSideId id, int eflags)
{
	PlanState *ps = &node->css.ss.ps;
	List *sources = node->spec.sides[id].columns;
	SjSide *side = &node->sides[id];

	Assert(list_length(node->css.custom_ps) == (int) id);
	side->child =
		ExecInitNode(list_nth(((CustomScan *) ps->plan)->custom_plans, id),
					 ps->state, eflags);
	node->css.custom_ps = lappend(node->css.custom_ps, side->child);

	side->sources = palloc(list_length(sources) * sizeof(int));
	for (int i = 0; i < list_length(sources); i++)
	{
		side->sources[i] = list_nth_int(sources, i);
		side->nfetched = Max(side->nfetched, side->sources[i] + 1);
	}
	sj_tuple_init(&side->tuple, node->css.ss.ss_ScanTupleSlot,
				  id == SJ_LEFT ? 0 : node->sides[SJ_LEFT].tuple.ncolumns,
				  list_length(sources));
}

/* Have these columns, if any, computed for each row of the child. */
void
sj_side_compute(SjNode *node, SjSideId id, List *columns, List *exprs,
				bool precheck)
{
	PlanState *ps = &node->css.ss.ps;
	SjComputed *computed;

	if (exprs == NIL)
		return;

	Assert(list_length(columns) == list_length(exprs));
	computed = node->sides[id].computed = palloc0(sizeof(SjComputed));
	computed->ncolumns = list_length(exprs);
	computed->columns = palloc(computed->ncolumns * sizeof(int));
	computed->exprs = palloc(computed->ncolumns * sizeof(ExprState *));
	for (int i = 0; i < computed->ncolumns; i++)
	{
		computed->columns[i] = list_nth_int(columns, i);
		computed->exprs[i] = ExecInitExpr(list_nth(exprs, i), ps);
	}

	if (precheck)
		computed->prechecks = sj_prechecks_create((Expr *) exprs, ps);
	computed->context = CreateExprContext(ps->state);
	computed->context->ecxt_scantuple = node->css.ss.ss_ScanTupleSlot;
}

static inline void
compute_columns(SjSide *side)
{
	const SjComputed *computed = side->computed;

	for (int i = 0; i < computed->ncolumns; i++)
		side->tuple.values[computed->columns[i]] =
			ExecEvalExpr(computed->exprs[i], computed->context,
						 &side->tuple.nulls[computed->columns[i]]);
}

/* The classes of error by which checked functions refuse their arguments. */
static bool
rejects_value(int code)
{
	int class = ERRCODE_TO_CATEGORY(code);

	return class == ERRCODE_DATA_EXCEPTION ||
		   class == ERRCODE_FEATURE_NOT_SUPPORTED ||
		   class == ERRCODE_SYNTAX_ERROR_OR_ACCESS_RULE_VIOLATION ||
		   class == ERRCODE_PROGRAM_LIMIT_EXCEEDED;
}

/*
 * A precheck also refuses some rows that would work, and such a row may be the
 * match that spares stock a failing one.  So find out.  Only built-in functions
 * run here, and they hold no resource when they reject a value.
 */
static pg_noinline bool
try_computing(SjSide *side)
{
	MemoryContext memory = CurrentMemoryContext;
	volatile bool works = true;

	PG_TRY();
	{
		compute_columns(side);
	}
	PG_CATCH();
	{
		if (!rejects_value(geterrcode()))
			PG_RE_THROW();
		MemoryContextSwitchTo(memory);
		FlushErrorState();
		works = false;
	}
	PG_END_TRY();
	return works;
}

void
sj_side_fill_computed(SjSide *side)
{
	const SjComputed *computed = side->computed;
	MemoryContext memory = computed->context->ecxt_per_tuple_memory;
	MemoryContext old = MemoryContextSwitchTo(memory);

	MemoryContextReset(memory);
	side->unproven = false;
	if (sj_prechecks_pass(computed->prechecks, computed->context))
		compute_columns(side);
	else
		side->unproven = !try_computing(side);

	for (int i = 0; side->unproven && i < computed->ncolumns; i++)
		side->tuple.nulls[computed->columns[i]] = true;
	MemoryContextSwitchTo(old);
}

/* Look at whether the child has a row, leaving it to be read. */
bool
sj_side_is_empty(SjSide *side)
{
	if (side->peeked == NULL && !side->exhausted)
	{
		side->begun = true;
		side->peeked = ExecProcNode(side->child);
		side->exhausted = TupIsNull(side->peeked);
	}
	return side->exhausted;
}

void
sj_side_rescan(SjSide *side)
{
	/*
	 * With changed parameters, the child rescans itself when next read.  One
	 * that is not begun is left alone, as a rescan computes an index's keys.
	 */
	if (side->begun && side->child->chgParam == NULL)
		ExecReScan(side->child);

	side->peeked = NULL;
	side->begun = side->exhausted = side->has_key = false;
}

/* Call this wherever memory use is about to fall. */
void
sj_note_memory(SjNode *node)
{
	uint64 bytes = MemoryContextMemAllocated(node->memory, true) +
				   node->usage.shared_memory +
				   sj_table_take_peak(&node->join.table);

	node->stats.peak_memory = Max(node->stats.peak_memory, bytes);
}
