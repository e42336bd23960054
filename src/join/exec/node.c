/*
 * node.c
 *		Reading the join node's two children, and computing the right operands.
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

void
sj_operands_init(SjNode *node)
{
	PlanState *ps = &node->css.ss.ps;
	List *exprs = sj_exprs(node, SJ_EXPRS_OPERANDS);
	SjOperands *operands = &node->operands;

	if (exprs == NIL)
		return;

	operands->exprs = ExecInitExprList(exprs, ps);
	if (sj_prechecks_operands(node))
		operands->prechecks = sj_prechecks_create((Expr *) exprs, ps);
	operands->context = CreateExprContext(ps->state);
	operands->context->ecxt_scantuple = node->css.ss.ss_ScanTupleSlot;
}

/* Fill the current right row's computed columns, unless that would fail. */
void
sj_compute_operands(SjNode *node)
{
	SjOperands *operands = &node->operands;
	SjTuple *right = &node->sides[SJ_RIGHT].tuple;
	MemoryContext memory = operands->context->ecxt_per_tuple_memory;
	MemoryContext old = MemoryContextSwitchTo(memory);

	MemoryContextReset(memory);
	operands->failing =
		!sj_prechecks_pass(operands->prechecks, operands->context);
	for (int i = 0; i < list_length(operands->exprs); i++)
	{
		int column = list_nth_int(node->spec.operand_columns, i);

		right->nulls[column] = true;
		if (!operands->failing)
			right->values[column] =
				ExecEvalExpr(list_nth(operands->exprs, i), operands->context,
							 &right->nulls[column]);
	}
	MemoryContextSwitchTo(old);
}

/* Does the child return no row?  A row that this fetches is read later. */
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
	 * If chgParam is set, ExecProcNode will rescan the child.  One that was
	 * never called is left alone: ExecReScan would evaluate an index scan's
	 * run-time keys, which can fail.
	 */
	if (side->begun && side->child->chgParam == NULL)
		ExecReScan(side->child);

	side->peeked = NULL;
	side->begun = side->exhausted = side->has_key = false;
}

/* Update "Peak Memory".  Call this wherever memory use is about to fall. */
void
sj_note_memory(SjNode *node)
{
	uint64 bytes = MemoryContextMemAllocated(node->memory, true) +
				   node->usage.shared_memory +
				   sj_table_take_peak(&node->join.table);

	node->stats.peak_memory = Max(node->stats.peak_memory, bytes);
}
