/*
 * tables.c
 *		A lookup's own reading of the tables that its child scans.
 *
 * The child has opened and locked them.  Partitions may number their columns
 * differently, so the lookup's expressions all read the first table's numbers,
 * and the rows of another are copied into that form.
 */
#include "postgres.h"

#include "access/tableam.h"
#include "catalog/pg_type.h"
#include "executor/executor.h"
#include "miscadmin.h"

#include "common/compat.h"
#include "lookup/exec/tables.h"

/* Only the columns that are read have their real types. */
static TupleDesc
describe_row(List *columns)
{
	int count = columns == NIL ? 0 : llast_node(Var, columns)->varattno;
	TupleDesc row = CreateTemplateTupleDesc(count);
	ListCell *lc;

	for (int i = 1; i <= count; i++)
		TupleDescInitBuiltinEntry(row, (AttrNumber) i, "unread", INT4OID, -1,
								  0);
	foreach (lc, columns)
	{
		Var *column = lfirst(lc);

		TupleDescInitEntry(row, column->varattno, NULL, column->vartype,
						   column->vartypmod, 0);
	}
	return row;
}

/* Scans come in the order of the set, whose next table is at *next. */
static void
open_tables(SjTables *tables, PlanState *node, int *next)
{
	List *specs = tables->set->tables;
	PlanState **inputs = &outerPlanState(node);
	int count = 1;

	check_stack_depth();
	CHECK_FOR_INTERRUPTS();
	if (IsA(node, AppendState))
	{
		inputs = ((AppendState *) node)->appendplans;
		count = ((AppendState *) node)->as_nplans;
	}
	else if (IsA(node, MergeAppendState))
	{
		inputs = ((MergeAppendState *) node)->mergeplans;
		count = ((MergeAppendState *) node)->ms_nplans;
	}
	else if (!IsA(node, CustomScanState) && sj_scanned_relid(node->plan) != 0)
	{
		SjOpenTable *table = palloc0(sizeof(SjOpenTable));

		do
			table->spec = list_nth(specs, (*next)++);
		while (table->spec->scanrelid != sj_scanned_relid(node->plan));
		table->relation = ((ScanState *) node)->ss_currentRelation;
		table->is_like_first = equal(
			table->spec->columns, ((SjLookupTable *) linitial(specs))->columns);
		tables->open = lappend(tables->open, table);
		return;
	}

	for (int i = 0; i < count; i++)
		open_tables(tables, inputs[i], next);
}

static void
count_open_tables(SjTableSet *set, List *open)
{
	double rows = 0;
	double pages = 0;
	ListCell *lc;

	foreach (lc, open)
	{
		rows += ((SjOpenTable *) lfirst(lc))->spec->rows;
		pages += ((SjOpenTable *) lfirst(lc))->spec->pages;
	}
	set->rows = (int) Min(rows, PG_INT32_MAX);
	set->pages = (int) Min(pages, PG_INT32_MAX);
}

SjTables *
sj_tables_create(SjTableSet *set, PlanState *node, PlanState *child)
{
	SjTables *tables = palloc0(sizeof(SjTables));
	TupleTableSlot *result = ExecInitNullTupleSlot(
		node->state, ExecGetResultType(node), &TTSOpsVirtual);
	int next = 0;

	tables->set = set;
	tables->estate = node->state;
	tables->row = ExecInitNullTupleSlot(node->state, describe_row(set->columns),
										&TTSOpsVirtual);

	/* With no parent, an expression takes any kind of slot. */
	tables->output = ExecBuildProjectionInfo(set->output, node->ps_ExprContext,
											 result, NULL, NULL);
	open_tables(tables, child, &next);
	count_open_tables(set, tables->open);
	return tables;
}

/* Made when first needed, since most lookups never read their tables. */
TupleTableSlot *
sj_table_slot(SjTables *tables, SjOpenTable *table)
{
	if (table->slot == NULL)
	{
		MemoryContext old = MemoryContextSwitchTo(tables->estate->es_query_cxt);

		table->slot =
			table_slot_create(table->relation, &tables->estate->es_tupleTable);
		MemoryContextSwitchTo(old);
	}
	return table->slot;
}

/* The row in the table's slot, as the lookup's expressions read it. */
TupleTableSlot *
sj_table_row(SjTables *tables, const SjOpenTable *table)
{
	TupleTableSlot *row = tables->row;
	ListCell *to;
	ListCell *from;

	if (table->is_like_first)
		return table->slot;

	forboth (to, tables->set->columns, from, table->spec->columns)
	{
		int i = lfirst_node(Var, to)->varattno - 1;

		row->tts_values[i] =
			slot_getattr(table->slot, lfirst_int(from), &row->tts_isnull[i]);
	}
	row->tts_tid = table->slot->tts_tid;
	return row;
}

static void
end_scan(SjTables *tables)
{
	ExecClearTuple(
		((SjOpenTable *) list_nth(tables->open, tables->current))->slot);
	table_endscan(tables->scan);
	tables->scan = NULL;
}

/*
 * The next row of all the tables, or NULL.  Each is read from its first page,
 * wherever other sessions' scans are, so that rows come in the order of ctid.
 */
TupleTableSlot *
sj_tables_next(SjTables *tables)
{
	for (; tables->current < list_length(tables->open); tables->current++)
	{
		SjOpenTable *table = list_nth(tables->open, tables->current);

		if (unlikely(tables->scan == NULL))
		{
			MemoryContext old =
				MemoryContextSwitchTo(tables->estate->es_query_cxt);

			CHECK_FOR_INTERRUPTS();
			sj_table_slot(tables, table);
			tables->scan = table_beginscan_strat(table->relation,
												 tables->estate->es_snapshot, 0,
												 NULL, true, false);
			MemoryContextSwitchTo(old);
		}
		if (table_scan_getnextslot(tables->scan, ForwardScanDirection,
								   table->slot))
			return sj_table_row(tables, table);
		end_scan(tables);
	}
	return NULL;
}

/* Do the indexes know the row last read by another place on its heap page? */
bool
sj_tables_row_has_moved(const SjTables *tables)
{
	const SjOpenTable *table = list_nth(tables->open, tables->current);

	return TTS_IS_BUFFERTUPLE(table->slot) &&
		   HeapTupleIsHeapOnly(((HeapTupleTableSlot *) table->slot)->tuple);
}

void
sj_tables_rewind(SjTables *tables)
{
	if (tables->scan != NULL)
		end_scan(tables);
	tables->current = 0;
}
