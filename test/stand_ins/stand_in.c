/*
 * stand_in.c
 *		What only another extension can do, for test/guards/suite.
 *
 * A table named "ticking" is scanned by a node that returns one row: a 1, and
 * the number of that scan.  rows_of_any_version(query) counts a query's rows
 * under a snapshot that sees the dead ones too.
 */
#include "postgres.h"

#include "executor/executor.h"
#include "executor/spi.h"
#include "nodes/extensible.h"
#include "optimizer/paths.h"
#include "optimizer/restrictinfo.h"
#include "utils/builtins.h"
#include "utils/snapmgr.h"

PG_MODULE_MAGIC;

PGDLLEXPORT void _PG_init(void);

typedef struct Ticker
{
	CustomScanState base;
	int scans;
	bool is_done;
} Ticker;

static set_rel_pathlist_hook_type next_hook = NULL;

static void
begin_scan(CustomScanState *node, EState *estate, int flags)
{
}

static void
restart_scan(CustomScanState *node)
{
	((Ticker *) node)->is_done = false;
}

static TupleTableSlot *
fetch_row(ScanState *node)
{
	Ticker *ticker = (Ticker *) node;
	TupleTableSlot *slot = ExecClearTuple(node->ss_ScanTupleSlot);

	if (ticker->is_done)
		return slot;
	ticker->is_done = true;
	slot->tts_values[0] = Int32GetDatum(1);
	slot->tts_values[1] = Int32GetDatum(++ticker->scans);
	slot->tts_isnull[0] = slot->tts_isnull[1] = false;
	return ExecStoreVirtualTuple(slot);
}

static TupleTableSlot *
next_row(CustomScanState *node)
{
	return ExecScan(&node->ss, fetch_row, NULL);
}

static Node *
create_state(CustomScan *plan)
{
	static const CustomExecMethods methods = {"Ticker", begin_scan, next_row,
											  restart_scan, restart_scan};
	Ticker *ticker = palloc0(sizeof(Ticker));

	NodeSetTag(ticker, T_CustomScanState);
	ticker->base.methods = &methods;
	return (Node *) ticker;
}

static Plan *
create_scan(PlannerInfo *root, RelOptInfo *rel, CustomPath *path, List *targets,
			List *clauses, List *inputs)
{
	static const CustomScanMethods methods = {"Ticker", create_state};
	CustomScan *scan = makeNode(CustomScan);

	scan->methods = &methods;
	scan->scan.scanrelid = rel->relid;
	scan->scan.plan.targetlist = targets;
	scan->scan.plan.qual = extract_actual_clauses(clauses, false);
	return (Plan *) scan;
}

static void
replace_paths(PlannerInfo *root, RelOptInfo *rel, Index index,
			  RangeTblEntry *entry)
{
	static const CustomPathMethods methods = {"Ticker", create_scan};

	if (strcmp(entry->eref->aliasname, "ticking") == 0)
	{
		CustomPath *path = makeNode(CustomPath);

		path->path = *(Path *) linitial(rel->pathlist);
		NodeSetTag(path, T_CustomPath);
		path->path.pathtype = T_CustomScan;
		path->methods = &methods;
		rel->pathlist = list_make1(path);
	}
	if (next_hook != NULL)
		next_hook(root, rel, index, entry);
}

PG_FUNCTION_INFO_V1(rows_of_any_version);

Datum
rows_of_any_version(PG_FUNCTION_ARGS)
{
	uint64 rows;

	SPI_connect();
	SPI_execute_snapshot(
		SPI_prepare(text_to_cstring(PG_GETARG_TEXT_PP(0)), 0, NULL), NULL, NULL,
		SnapshotAny, InvalidSnapshot, true, false, 0);
	rows = SPI_processed;
	SPI_finish();
	PG_RETURN_INT64((int64) rows);
}

void
_PG_init(void)
{
	next_hook = set_rel_pathlist_hook;
	set_rel_pathlist_hook = replace_paths;
}
