/*
 * key_source.c
 *		Reads the keys of an arm, within a budget.
 *
 * A query for keys is planned and run like one in a stable function: with the
 * statement's snapshot and parameters, in an executor of its own.  Its keys are
 * kept for the whole statement, and shared by the partitions that need them.
 */
#include "postgres.h"

#include "executor/executor.h"
#include "miscadmin.h"
#include "nodes/nodeFuncs.h"
#include "optimizer/optimizer.h"
#include "rewrite/rewriteHandler.h"
#include "utils/array.h"
#include "utils/builtins.h"
#include "utils/datum.h"
#include "utils/lsyscache.h"
#include "utils/memutils.h"
#include "utils/snapmgr.h"

#include "compat.h"
#include "exec/attempt.h"
#include "exec/key_meter.h"
#include "exec/key_source.h"

/* To plan, start and end a query, for each of its tables. */
#define QUERY_WORK 1000

#define QUERY_TEXT "/* pg_semijoin: keys of a subquery */"

typedef struct KeyQuery
{
	DestReceiver receiver; /* must be first */
	Query *query;
	EState *estate;
	SjKeyList *keys;
	SjKeyOutcome outcome;
	SjMeter
		meter; /* with all that its users have granted, and it has not spent */
	double wanted; /* the least credit that is worth another try */
} KeyQuery;

static SjKeyList *
new_list(TupleDesc fields)
{
	SjKeyList *keys = palloc0(sizeof(SjKeyList));

	keys->fields = fields;
	keys->memory = CurrentMemoryContext;
	keys->capacity = 16;
	keys->values =
		palloc(keys->capacity * Max(fields->natts, 1) * sizeof(Datum));
	return keys;
}

/* Returns false once memory is full.  A key with a NULL matches nothing. */
static bool
add_key(SjKeyList *keys, const Datum *values, const bool *nulls)
{
	int width = keys->fields->natts;
	MemoryContext old;
	Datum *key;

	for (int i = 0; i < width; i++)
		if (nulls[i])
			return true;

	if (keys->count == keys->capacity)
	{
		keys->capacity *= 2;
		keys->values =
			repalloc_huge(keys->values, keys->capacity * width * sizeof(Datum));
	}

	old = MemoryContextSwitchTo(keys->memory);
	key = sj_nth_key(keys, keys->count++);
	for (int i = 0; i < width; i++)
	{
		Form_pg_attribute field = TupleDescAttr(keys->fields, i);

		key[i] = datumCopy(values[i], field->attbyval, field->attlen);
		keys->bytes += sizeof(Datum);
		if (!field->attbyval)
			keys->bytes += GetMemoryChunkSpace(DatumGetPointer(key[i]));
	}
	MemoryContextSwitchTo(old);
	return keys->bytes <= get_hash_memory_limit();
}

/* ---- Values and arrays ---- */

typedef struct Computation
{
	Expr *expr;
	EState *estate;
	NullableDatum *result;
} Computation;

static bool
awaits_initplan(Node *node, void *estate)
{
	if (node != NULL && IsA(node, Param))
		return ((Param *) node)->paramkind == PARAM_EXEC &&
			   ((EState *) estate)
					   ->es_param_exec_vals[((Param *) node)->paramid]
					   .execPlan != NULL;
	return expression_tree_walker(node, awaits_initplan, estate);
}

static void
compute(void *arg)
{
	Computation *job = arg;
	ExprContext *context = CreateStandaloneExprContext();
	ExprState *state =
		ExecInitExprWithParams(job->expr, job->estate->es_param_list_info);
	Datum value;
	int16 length;
	bool by_value;

	context->ecxt_param_list_info = job->estate->es_param_list_info;
	context->ecxt_param_exec_vals = job->estate->es_param_exec_vals;
	value = ExecEvalExprSwitchContext(state, context, &job->result->isnull);

	get_typlenbyval(exprType((Node *) job->expr), &length, &by_value);
	if (!job->result->isnull)
		job->result->value = datumCopy(value, by_value, length);
	FreeExprContext(context, true);
}

/* An InitPlan is left for the scan to start, since it may never do so. */
SjKeyOutcome
sj_compute_value(PlanState *scan, Expr *expr, bool computed,
				 NullableDatum *value)
{
	Computation job = {expr, scan->state, value};
	bool may_fail = !computed && !IsA(expr, Param);

	if (IsA(expr, Const))
	{
		value->value = ((Const *) expr)->constvalue;
		value->isnull = ((Const *) expr)->constisnull;
		return SJ_KEYS_OK;
	}
	if (awaits_initplan((Node *) expr, scan->state) ||
		(may_fail && !sj_can_begin_subtransaction()))
		return SJ_KEYS_NOT_YET;
	return sj_attempt(compute, &job, may_fail) ? SJ_KEYS_OK : SJ_KEYS_NEVER;
}

static SjKeyOutcome
read_array(NullableDatum value, Oid type, double max_keys, SjKeyList **keys)
{
	TupleDesc fields = CreateTemplateTupleDesc(1);
	ArrayType *array;
	ArrayIterator iterator;
	Datum element;
	bool isnull;

	TupleDescInitEntry(fields, 1, NULL, get_base_element_type(type), -1, 0);
	*keys = new_list(fields);
	if (value.isnull)
		return SJ_KEYS_OK;

	array = DatumGetArrayTypeP(value.value);
	if (ArrayGetNItems(ARR_NDIM(array), ARR_DIMS(array)) > max_keys)
		return SJ_KEYS_TOO_MANY;

	iterator = array_create_iterator(array, 0, NULL);
	while (array_iterate(iterator, &element, &isnull))
		if (!add_key(*keys, &element, &isnull))
			return SJ_KEYS_NEVER;
	return SJ_KEYS_OK;
}

/* ---- Core's hash table ---- */

/* The state of a SubPlan whose table is built and up to date, or NULL. */
static SubPlanState *
built_subplan(PlanState *scan, int id)
{
	ListCell *lc;

	foreach (lc, scan->subPlan)
	{
		SubPlanState *subplan = lfirst(lc);

		if (subplan->subplan->plan_id == id && subplan->hashtable != NULL &&
			subplan->planstate->chgParam == NULL)
			return subplan;
	}
	return NULL;
}

static SjKeyOutcome
read_hash_table(SubPlanState *subplan, double max_keys, SjKeyList **keys)
{
	TupleHashIterator iterator;
	TupleHashEntry entry;
	TupleTableSlot *slot;

	if (subplan == NULL)
		return SJ_KEYS_NOT_YET;
	if (subplan->hashtable->hashtab->members > max_keys)
		return SJ_KEYS_TOO_MANY;

	*keys = new_list(subplan->descRight);
	slot = MakeSingleTupleTableSlot(subplan->descRight, &TTSOpsMinimalTuple);
	InitTupleHashIterator(subplan->hashtable, &iterator);
	while ((entry = ScanTupleHashTable(subplan->hashtable, &iterator)) != NULL)
	{
		CHECK_FOR_INTERRUPTS();
		ExecStoreMinimalTuple(entry->firstTuple, slot, false);
		slot_getallattrs(slot);
		if (!add_key(*keys, slot->tts_values, slot->tts_isnull))
			break;
	}
	ExecDropSingleTupleTableSlot(slot);
	return entry == NULL ? SJ_KEYS_OK : SJ_KEYS_NEVER;
}

/* ---- A query ---- */

static bool
receive_key(TupleTableSlot *slot, DestReceiver *receiver)
{
	KeyQuery *run = (KeyQuery *) receiver;

	slot_getallattrs(slot);
	if (!add_key(run->keys, slot->tts_values, slot->tts_isnull))
		run->outcome = SJ_KEYS_NEVER;
	run->meter.credit--;
	return run->outcome != SJ_KEYS_NEVER && run->meter.credit >= 0;
}

static void
start_receiving(DestReceiver *receiver, int operation, TupleDesc fields)
{
}

static void
stop_receiving(DestReceiver *receiver)
{
}

static void
run_query(void *arg)
{
	KeyQuery *run = arg;
	EState *estate = run->estate;
	double credit = run->meter.credit;
	Query *copy = copyObject(run->query);
	PlannedStmt *plan;
	QueryDesc *query;
	double advance;

	PushActiveSnapshot(estate->es_snapshot);
	AcquireRewriteLocks(copy, true, false);
	plan = planner(copy, QUERY_TEXT, 0, estate->es_param_list_info);
	plan->jitFlags = 0;

	query = CreateQueryDesc(plan, QUERY_TEXT, estate->es_snapshot,
							InvalidSnapshot, &run->receiver,
							estate->es_param_list_info, estate->es_queryEnv, 0);
	ExecutorStart(query, EXEC_FLAG_SKIP_TRIGGERS);
	advance = sj_install_meters(query);

	run->wanted = Max(advance, run->wanted);
	if (advance <= credit)
	{
		run->keys = new_list(CreateTupleDescCopy(query->tupDesc));
		run->wanted = 4 * credit;
		run->meter.credit -= advance;
		sj_run_metered(query, &run->meter);
		if (run->outcome != SJ_KEYS_NEVER && run->meter.credit >= 0)
			run->outcome = SJ_KEYS_OK;
	}

	ExecutorFinish(query);
	ExecutorEnd(query);
	FreeQueryDesc(query);
	PopActiveSnapshot();
}

/* Those in views, policies and subqueries count too. */
static bool
count_tables(Node *node, void *count)
{
	if (node == NULL)
		return false;
	if (IsA(node, RangeTblRef))
		(*(int *) count)++;
	if (IsA(node, Query))
		return query_tree_walker((Query *) node, count_tables, count,
								 QTW_IGNORE_JOINALIASES);
	return expression_tree_walker(node, count_tables, count);
}

static KeyQuery *
find_query(EState *estate, const SjKeySource *source)
{
	ParamExecData *param = &estate->es_param_exec_vals[source->id];
	KeyQuery *run = (KeyQuery *) DatumGetPointer(param->value);
	int tables = 0;

	if (run != NULL)
		return run;

	count_tables(source->node, &tables);
	run = MemoryContextAlloc(estate->es_query_cxt, sizeof(KeyQuery));
	*run = (KeyQuery){.receiver = {receive_key, start_receiving, stop_receiving,
								   stop_receiving, DestNone},
					  .query = castNode(Query, source->node),
					  .estate = estate,
					  .outcome = SJ_KEYS_TOO_MANY,
					  .meter.stops_by_error = source->may_fail,
					  .wanted = QUERY_WORK * tables};
	param->value = PointerGetDatum(run);
	return run;
}

static SjKeyOutcome
read_query(EState *estate, const SjKeySource *source, double budget,
		   SjKeyList **keys)
{
	KeyQuery *run = find_query(estate, source);

	run->meter.credit = Max(run->meter.credit, 0) + budget;
	if (run->outcome == SJ_KEYS_TOO_MANY && run->meter.credit >= run->wanted)
	{
		MemoryContext old = MemoryContextSwitchTo(estate->es_query_cxt);

		if (!sj_attempt(run_query, run, source->may_fail) &&
			run->meter.credit >= 0)
			run->outcome = SJ_KEYS_NEVER;
		MemoryContextSwitchTo(old);
	}
	*keys = run->keys;
	return run->outcome;
}

/*
 * The budget is for running a query.  Other keys are read only if they are no
 * more than max_keys, and last as long as the current memory context.
 */
SjKeyOutcome
sj_read_keys(PlanState *scan, const SjKeySource *source, bool computed,
			 double budget, double max_keys, SjKeyList **keys)
{
	NullableDatum value;
	SjKeyOutcome outcome;

	if (source->kind == SJ_KEYS_QUERY)
		return read_query(scan->state, source, budget, keys);
	if (source->kind == SJ_KEYS_HASHED)
		return read_hash_table(built_subplan(scan, source->id), max_keys, keys);

	/* One key of no fields, or for a closed gate none. */
	*keys = new_list(CreateTemplateTupleDesc(0));
	if (source->kind == SJ_KEYS_NONE)
	{
		(*keys)->count = 1;
		return SJ_KEYS_OK;
	}

	outcome = sj_compute_value(scan, (Expr *) source->node, computed, &value);
	if (outcome != SJ_KEYS_OK)
		return outcome;
	if (source->kind == SJ_KEYS_ARRAY)
		return read_array(value, exprType(source->node), max_keys, keys);
	return value.isnull || !DatumGetBool(value.value) ? SJ_KEYS_OK
													  : SJ_KEYS_NEVER;
}

/* For EXPLAIN. */
const char *
sj_describe_source(const SjKeySource *source)
{
	const Query *query = (const Query *) source->node;

	switch (source->kind)
	{
		case SJ_KEYS_HASHED:
			return psprintf("SubPlan %d", source->id);
		case SJ_KEYS_QUERY:
			return query->rtable == NIL
					   ? "a query"
					   : psprintf("a query of %s",
								  quote_identifier(linitial_node(RangeTblEntry,
																 query->rtable)
													   ->eref->aliasname));
		case SJ_KEYS_ARRAY:
			return "an array";
		default:
			return "a value";
	}
}
