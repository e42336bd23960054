/*
 * index_probe.c
 *		Answering a run of IN from an index on the subquery's column.
 *
 *		x NOT IN (SELECT y FROM large WHERE live)
 *
 * One row with y = x decides.  Without one, the result is NULL if some y is,
 * which is asked only once.  The subquery's quals are tested on each row that
 * the index finds, so they must be harmless.
 *
 * Stock may find every match among its first rows.  So until it is sure to read
 * the whole table, a probe may do only a part of the work that the child has
 * done in the same run.  It is sure to if it hashes, or once a value is
 * missing.
 */
#include "postgres.h"

#include "access/genam.h"
#include "access/stratnum.h"
#include "executor/executor.h"
#include "miscadmin.h"
#include "utils/lsyscache.h"

#include "common/compat.h"
#include "lookup/exec/index_probe.h"
#include "runtime/spare_index.h"

/* Work is counted in rows fetched through the index. */
#define DESCENT 4
#define CHILD_ROWS_PER_FETCH 8

/*
 * In all, probes may fetch this part of the tables' rows in vain.  Giving up in
 * the middle of a run costs a scan, so they are given up after half of it.
 */
#define WASTE_DIVISOR 16

struct SjIndexProbe
{
	SjTables *tables;
	ExprContext *context;
	ExprContext *value_context;
	ExprState *value;
	ExprState *qual;
	ScanKeyData by_value;
	ScanKeyData by_null;
	CommandId command;

	bool stock_reads_all;
	double waste_left;
	double reserve;
	SjIndexAnswer without_match; /* UNDECIDED until NULLs were looked for */
};

/* Call while the executor starts.  Returns NULL if an index cannot be used. */
SjIndexProbe *
sj_index_probe_create(const SjLookupSpec *spec, SjTables *tables,
					  ExprContext *context)
{
	const SjLookupKey *key = linitial(spec->keys);
	SjIndexProbe *probe = palloc(sizeof(SjIndexProbe));
	Oid column_type;
	Oid value_type;
	ListCell *lc;

	foreach (lc, tables->open)
	{
		CHECK_FOR_INTERRUPTS();
		if (!sj_lock_spare_index(((SjOpenTable *) lfirst(lc))->spec->index))
			return NULL;
	}

	*probe = (SjIndexProbe){
		.tables = tables,
		.context = context,
		.value_context = CreateExprContext(tables->estate),
		.value = ExecInitExpr(key->outer_value, NULL),
		.qual = ExecInitQual(spec->index.qual, NULL),
		.command = GetCurrentCommandId(false),
		.stock_reads_all = spec->was_hashed,
		.waste_left = spec->common.forced
						  ? PG_INT32_MAX
						  : (double) spec->tables.rows / WASTE_DIVISOR,
		.without_match =
			spec->excludes_nulls ? SJ_INDEX_NO_MATCH : SJ_INDEX_UNDECIDED};

	probe->reserve = probe->waste_left / 2;
	op_input_types(spec->index.opno, &column_type, &value_type);
	ScanKeyEntryInitialize(&probe->by_value, 0, 1, BTEqualStrategyNumber,
						   value_type, key->collation,
						   get_opcode(spec->index.opno), 0);
	ScanKeyEntryInitialize(&probe->by_null, SK_ISNULL | SK_SEARCHNULL, 1,
						   InvalidStrategy, InvalidOid, InvalidOid, InvalidOid,
						   0);
	return probe;
}

/* Each row that fails the quals takes one from *work. */
static SjIndexAnswer
search_table(SjIndexProbe *probe, SjOpenTable *table, ScanKey key, double *work)
{
	SjTables *tables = probe->tables;
	TupleTableSlot *slot = sj_table_slot(tables, table);
	Relation index = index_open(table->spec->index, NoLock);
	IndexScanDesc scan = sj_index_beginscan(table->relation, index,
											tables->estate->es_snapshot, 1);
	SjIndexAnswer answer = SJ_INDEX_NO_MATCH;

	index_rescan(scan, key, 1, NULL, 0);
	while (answer == SJ_INDEX_NO_MATCH &&
		   index_getnext_slot(scan, ForwardScanDirection, slot))
	{
		CHECK_FOR_INTERRUPTS();
		ResetExprContext(probe->context);
		probe->context->ecxt_scantuple = sj_table_row(tables, table);
		if (ExecQual(probe->qual, probe->context))
			answer = SJ_INDEX_MATCH;
		else if (--*work < 0)
			answer = SJ_INDEX_UNDECIDED;
	}
	index_endscan(scan);
	index_close(index, NoLock);
	return answer;
}

/* A match is left in the context's scan tuple. */
static SjIndexAnswer
search(SjIndexProbe *probe, ScanKey key, double *work)
{
	ListCell *lc;

	foreach (lc, probe->tables->open)
	{
		SjIndexAnswer answer;

		CHECK_FOR_INTERRUPTS();
		if (!probe->stock_reads_all && (*work -= DESCENT) < 0)
			return SJ_INDEX_UNDECIDED;
		answer = search_table(probe, lfirst(lc), key, work);
		if (answer != SJ_INDEX_NO_MATCH)
			return answer;
	}
	return SJ_INDEX_NO_MATCH;
}

static SjIndexAnswer
find_answer(SjIndexProbe *probe, double *work)
{
	SjIndexAnswer answer = search(probe, &probe->by_value, work);

	if (answer != SJ_INDEX_NO_MATCH)
		return answer;

	probe->stock_reads_all = true;
	if (probe->without_match == SJ_INDEX_UNDECIDED)
	{
		answer = search(probe, &probe->by_null, &probe->waste_left);
		probe->without_match =
			answer == SJ_INDEX_MATCH ? SJ_INDEX_UNKNOWN : answer;
	}
	return probe->without_match;
}

/* The child has returned so many rows in this run. */
SjIndexAnswer
sj_index_probe(SjIndexProbe *probe, double child_rows, TupleTableSlot **match)
{
	double share = child_rows / CHILD_ROWS_PER_FETCH;
	SjIndexAnswer answer;
	bool isnull;

	if (!sj_may_open_spare_index(probe->command))
		return SJ_INDEX_UNUSABLE;
	ResetExprContext(probe->value_context);
	probe->by_value.sk_argument =
		ExecEvalExprSwitchContext(probe->value, probe->value_context, &isnull);
	if (isnull)
		return SJ_INDEX_NO_VALUE;

	answer = find_answer(probe,
						 probe->stock_reads_all ? &probe->waste_left : &share);
	if (answer == SJ_INDEX_MATCH)
		*match = ExecProject(probe->tables->output);
	return answer == SJ_INDEX_UNDECIDED && probe->stock_reads_all
			   ? SJ_INDEX_UNUSABLE
			   : answer;
}

bool
sj_index_probes_are_wasteful(const SjIndexProbe *probe)
{
	return probe->waste_left < probe->reserve;
}
