/*
 * run.c
 *		Self-check: does a run that skips its child return the child's rows?
 *
 * Such a run is a cache's hit, a lookup's probe or a fetch by keys.  Some are
 * compared with a shadow of the node (see shadow.c): at their first row, which
 * the shadow must have, and at their end, when no row that the parent wants may
 * be missing.  The shadow thus reads about as far as stock would have.
 */
#include "postgres.h"

#include "catalog/pg_type.h"
#include "executor/executor.h"
#include "nodes/makefuncs.h"
#include "nodes/nodeFuncs.h"
#include "port/pg_bitutils.h"
#include "utils/datum.h"
#include "utils/memutils.h"

#include "verify/common.h"
#include "verify/hashed_rows.h"
#include "verify/run.h"
#include "verify/shadow.h"

#ifdef USE_ASSERT_CHECKING

/* After these, only the runs whose number is a power of two are checked. */
#define FIRST_RUNS 12

/* Of the other runs, this one shows whether the child gets its chgParam. */
#define CHECKED_PLAIN_RUN 2

/* Of a longer run, the further rows are only counted. */
#define MAX_ROWS 32

typedef struct Comparison
{
	const SjRunCheck *check;
	bool at_end;
	const char *fault;

	ExprContext *context;
	ExprState *wanted; /* by the parent; NULL if every row is */
	List *hashed;	   /* slots with some rows of a hash join's table */
	ExprState *better; /* is the shadow's row a better witness? */
} Comparison;

void
sj_verify_run(SjRunCheck *check, PlanState *node, bool spares_input,
			  bool copies_matter, int64 rows_before)
{
	*check = (SjRunCheck){.sparing_runs = check->sparing_runs + spares_input,
						  .plain_runs = check->plain_runs + !spares_input,
						  .copies_matter = copies_matter,
						  .nrows = rows_before,
						  .memory = check->memory};
	if (spares_input ? check->sparing_runs > FIRST_RUNS &&
						   pg_popcount64(check->sparing_runs) != 1
					 : check->plain_runs != CHECKED_PLAIN_RUN)
		return;

	check->node = node;
	if (check->memory == NULL)
		check->memory = AllocSetContextCreate(node->state->es_query_cxt,
											  "pg_semijoin self-check",
											  ALLOCSET_SMALL_SIZES);
	MemoryContextReset(check->memory);
}

void
sj_verify_cache_run(SjRunCheck *check, PlanState *node, bool hit,
					SjCacheReader reader, const Bitmapset *key)
{
	sj_verify_run(check, node, hit, reader != SJ_READS_SOME_ROWS, 0);
	check->renewed = key;
	check->only_tested = check->node != NULL && reader == SJ_READS_FIRST_ROW &&
						 list_member_ptr(node->state->es_subplanstates, node);
}

/* Without the outer values, there is no telling which rows are wanted. */
void
sj_verify_lookup_run(SjRunCheck *check, PlanState *node, bool has_outer_values,
					 bool spares_input, const SjLookupSpec *lookup,
					 PlanState *join)
{
	sj_verify_run(check, node, spares_input, lookup->copies_matter, 0);
	check->lookup = lookup;
	check->join = join;
	if (!has_outer_values)
		check->node = NULL;
}

static Expr *
make_test(Oid opno, Oid collation, Expr *left, Expr *right)
{
	Expr *test =
		make_opclause(opno, BOOLOID, false, left, right, InvalidOid, collation);

	set_opfuncid((OpExpr *) test);
	return test;
}

/* The join's own quals, or the comparisons of an IN. */
static List *
parent_quals(const SjRunCheck *check)
{
	List *tests = NIL;
	ListCell *lc;

	if (check->join != NULL)
		return IsA(check->join, HashJoinState)
				   ? ((HashJoin *) check->join->plan)->hashclauses
				   : ((Join *) check->join->plan)->joinqual;

	foreach (lc, check->lookup->keys)
	{
		const SjLookupKey *key = lfirst(lc);

		if (key->nulls == SJ_NULL_MATCHES_ALL)
			tests = lappend(tests, make_test(key->opno, key->collation,
											 key->outer_value, key->row_value));
	}
	return tests;
}

static void
prepare_for_lookup(Comparison *comparison)
{
	const SjRunCheck *check = comparison->check;
	const SjLookupSpec *lookup = check->lookup;
	List *conditions = parent_quals(check);

	if (conditions != NIL)
		comparison->wanted = ExecInitExpr(make_ands_explicit(conditions), NULL);
	if (lookup->kind == SJ_LOOKUP_HASH)
		comparison->hashed =
			sj_hashed_rows((HashJoinState *) check->join, MAX_ROWS);
	if (lookup->witness_output > 0)
	{
		Var *column = makeVarFromTargetEntry(
			INDEX_VAR, list_nth(check->node->plan->targetlist,
								lookup->witness_output - 1));
		Var *returned = copyObject(column);

		returned->varno = INNER_VAR;
		comparison->better =
			ExecInitQual(list_make1(make_test(
							 lookup->witness_order, lookup->witness_collation,
							 (Expr *) column, (Expr *) returned)),
						 NULL);
	}
}

static bool
test_wanted(const Comparison *comparison, bool *unknown)
{
	Datum result = ExecEvalExprSwitchContext(comparison->wanted,
											 comparison->context, unknown);

	return !*unknown && DatumGetBool(result);
}

static bool
is_wanted(const Comparison *comparison, PlanState *shadow, TupleTableSlot *row,
		  bool *unknown)
{
	const SjRunCheck *check = comparison->check;
	ExprContext *context = comparison->context;
	ListCell *lc;

	ResetExprContext(context);
	context->ecxt_scantuple = row;
	if (comparison->wanted == NULL)
		return true;

	if (check->lookup->kind == SJ_LOOKUP_HASH)
	{
		context->ecxt_outertuple = row;
		foreach (lc, comparison->hashed)
		{
			context->ecxt_innertuple = lfirst(lc);
			if (test_wanted(comparison, unknown))
				return true;
		}
		return false;
	}
	if (check->lookup->kind == SJ_LOOKUP_SCAN)
		context->ecxt_scantuple = shadow->ps_ExprContext->ecxt_scantuple;
	else if (check->join != NULL)
	{
		context->ecxt_outertuple = check->join->ps_ExprContext->ecxt_outertuple;
		context->ecxt_innertuple = row;
	}
	return test_wanted(comparison, unknown);
}

/* A lookup returns NULL for the columns that its parent does not read. */
static bool
is_same(const SjRunCheck *check, const TupleTableSlot *returned,
		TupleTableSlot *row)
{
	slot_getallattrs(row);
	for (int i = 0; !check->only_tested && i < row->tts_tupleDescriptor->natts;
		 i++)
	{
		Form_pg_attribute column = TupleDescAttr(row->tts_tupleDescriptor, i);

		if (returned->tts_isnull[i]
				? !row->tts_isnull[i] && check->lookup == NULL
				: row->tts_isnull[i] ||
					  !datum_image_eq(returned->tts_values[i],
									  row->tts_values[i], column->attbyval,
									  column->attlen))
			return false;
	}
	return true;
}

/* Was the row returned, or a witness that is at least as good? */
static bool
was_returned(const Comparison *comparison, TupleTableSlot *row)
{
	const SjLookupSpec *lookup = comparison->check->lookup;
	int column = comparison->better == NULL ? 0 : lookup->witness_output;
	ListCell *lc;

	if (column > 0 && !lookup->picks_nulls && slot_attisnull(row, column))
		return true;
	foreach (lc, comparison->check->rows)
	{
		TupleTableSlot *returned = lfirst(lc);

		comparison->context->ecxt_innertuple = returned;
		if (column == 0
				? is_same(comparison->check, returned, row)
				: returned->tts_isnull[column - 1] ==
						  slot_attisnull(row, column) &&
					  !ExecQual(comparison->better, comparison->context))
			return true;
	}
	return false;
}

static const char *
find_fault(Comparison *comparison, PlanState *shadow)
{
	const SjRunCheck *check = comparison->check;
	bool has_all = check->nrows == list_length(check->rows);
	List *unseen = list_copy(check->rows);
	int64 nwanted = 0;
	int64 nrows = 0;
	ListCell *lc;

	while (unseen != NIL || comparison->at_end)
	{
		TupleTableSlot *row = ExecProcNode(shadow);
		bool unknown = false;

		if (TupIsNull(row))
			break;
		nrows++;
		foreach (lc, unseen)
		{
			if (is_same(check, lfirst(lc), row))
				unseen = foreach_delete_current(unseen, lc);
		}
		if (!comparison->at_end)
			continue;

		if (is_wanted(comparison, shadow, row, &unknown))
		{
			nwanted++;
			if (has_all && !was_returned(comparison, row))
				return "a row of its input is missing";
		}
		else if (unknown && check->join == NULL && check->nrows == 0)
			return "a row that leaves IN undecided is missing";
	}

	if (unseen != NIL)
		return "it returned a row that its input does not";
	if (comparison->at_end && check->copies_matter &&
		(check->nrows < nwanted || check->nrows > nrows))
		return "it returned a wrong number of rows";
	return NULL;
}

static void
read_shadow(PlanState *shadow, void *state)
{
	Comparison *comparison = state;

	comparison->context = CreateExprContext(shadow->state);
	if (comparison->at_end && comparison->check->lookup != NULL)
		prepare_for_lookup(comparison);
	comparison->fault = find_fault(comparison, shadow);
}

/*
 * The shadow may call a stable function only at the run's start, since a
 * setting may change between rows.  And never for our Materialize, which may
 * rightly keep old results where stock's plan does.
 */
static void
compare(SjRunCheck *check, bool at_end)
{
	Comparison comparison = {check, at_end};
	bool may_call_stable =
		check->nrows == (at_end ? 0 : 1) &&
		(check->lookup == NULL || check->lookup->kind != SJ_LOOKUP_EVERY_ROW);

	if (sj_read_shadow(check->node, may_call_stable, check->renewed,
					   read_shadow, &comparison) &&
		comparison.fault != NULL)
		sj_verify_fail(comparison.fault,
					   ((CustomScanState *) check->node)->methods->CustomName);
}

TupleTableSlot *
sj_verify_row(SjRunCheck *check, TupleTableSlot *row)
{
	if (check->node == NULL)
		return row;
	if (TupIsNull(row))
	{
		compare(check, true);
		check->node = NULL;
		return row;
	}

	if (list_length(check->rows) < MAX_ROWS)
	{
		MemoryContext old = MemoryContextSwitchTo(check->memory);
		TupleTableSlot *copy = MakeSingleTupleTableSlot(
			CreateTupleDescCopy(row->tts_tupleDescriptor), &TTSOpsVirtual);

		check->rows = lappend(check->rows, ExecCopySlot(copy, row));
		MemoryContextSwitchTo(old);
	}
	if (++check->nrows == 1)
		compare(check, false);
	return row;
}

#endif
