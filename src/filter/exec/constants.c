/*
 * constants.c
 *		Key filters made from the constants in a scan's own conditions.
 *
 * Once a large table is filtered by its joins, much of the remaining time goes
 * into finding the few rows that are joined to it.  A condition such as
 * "state IN ('OH', 'TX')" or "day BETWEEN '2024-01-01' AND '2024-03-31'" is a
 * small set of keys too, and so is tested on the page in the same way.
 *
 * The rows that are left still meet the whole qual, so the scan returns the
 * same rows.  A struck row skips the conditions before the one that would
 * reject it, so those must be mere comparisons.  Anything else could have a
 * side effect, or reveal by its absence the value in a hidden row.
 */
#include "postgres.h"

#include "access/stratnum.h"
#include "access/transam.h"
#include "catalog/pg_type.h"
#include "common/int.h"
#include "miscadmin.h"
#include "nodes/nodeFuncs.h"
#include "optimizer/cost.h"
#include "optimizer/optimizer.h"
#include "utils/array.h"
#include "utils/typcache.h"

#include "common/finder.h"
#include "filter/exec/constants.h"
#include "filter/exec/scan_filter.h"
#include "filter/exec/statement.h"
#include "nodes/lookup.h"

/* Making a filter takes about as long as scanning a hundred rows. */
#define MIN_SCANNED_ROWS 10000

/* These bound the time that the executor's start takes. */
#define MAX_KEYS 2048
#define MAX_CONDITIONS 16

/* A condition of the form "column operator constant". */
typedef struct ConstTest
{
	const Var *column;
	Oid opno;
	Oid collation;
	const Const *constant;
} ConstTest;

/* The targets that are made for one node. */
typedef struct ConstTargets
{
	PlanState *node;
	List *targets;
} ConstTargets;

static bool
parse_test(List *args, Oid opno, Oid collation, ConstTest *test)
{
	if (list_length(args) != 2 || !IsA(lsecond(args), Const))
		return false;

	*test = (ConstTest){sj_plain_var(linitial(args)), opno, collation,
						lsecond(args)};
	return test->column != NULL && !test->constant->constisnull;
}

static bool
parse_comparison(Node *qual, ConstTest *test)
{
	OpExpr *op = (OpExpr *) qual;

	return IsA(qual, OpExpr) &&
		   parse_test(op->args, op->opno, op->inputcollid, test);
}

static SjFilter *
new_filter(ConstTargets *scan, Oid opno, Oid collation)
{
	SjFilter *filter = palloc(sizeof(SjFilter));

	*filter =
		(SjFilter){.key = palloc0(sizeof(SjKey)),
				   .built_from = SJ_RIGHT,
				   .memory = &sj_filter_statement(scan->node->state)->memory};
	sj_key_init(filter->key, opno, collation,
				scan->node->ps_ExprContext->ecxt_per_tuple_memory);
	filter->key->nulls = SJ_NULL_MATCHES_NOTHING;
	return filter;
}

static void
apply(ConstTargets *scan, const Var *column, SjFilter *filter)
{
	SjTarget *target = palloc(sizeof(SjTarget));

	sj_filter_finish(filter);
	*target = (SjTarget){.filter = filter,
						 .node = scan->node,
						 .place = SJ_PLACE_TABLE,
						 .column = column->varattno,
						 .width = get_typlen(column->vartype)};
	scan->targets = lappend(scan->targets, target);
}

static void
filter_by_values(ConstTargets *scan, const ConstTest *test, const Datum *values,
				 const bool *nulls, int n)
{
	SjFilter *filter;

	if (n > MAX_KEYS ||
		sj_key_kind(test->opno, test->collation) == SJ_KIND_OTHER)
		return;

	filter = new_filter(scan, test->opno, test->collation);
	for (int i = 0; i < n; i++)
	{
		if (!nulls[i])
			sj_filter_add(filter, values[i]);
	}
	apply(scan, test->column, filter);
}

static void
filter_by_list(ConstTargets *scan, ScalarArrayOpExpr *in)
{
	ConstTest test;
	ArrayType *array;
	TypeCacheEntry *type;
	Datum *values;
	bool *nulls;
	int n;

	if (!in->useOr || !parse_test(in->args, in->opno, in->inputcollid, &test))
		return;

	array = DatumGetArrayTypeP(test.constant->constvalue);
	type = lookup_type_cache(ARR_ELEMTYPE(array), 0);
	deconstruct_array(array, type->type_id, type->typlen, type->typbyval,
					  type->typalign, &values, &nulls, &n);
	filter_by_values(scan, &test, values, nulls, n);
}

/* For whole numbers and dates: the greatest or least value that passes. */
static bool
find_bound(const ConstTest *test, bool upper, int64 *bound)
{
	Oid type = test->column->vartype;
	const Const *constant = test->constant;
	int strategy;

	if (!(sj_is_integer_type(type) &&
		  sj_is_integer_type(constant->consttype)) &&
		!(type == DATEOID && constant->consttype == DATEOID))
		return false;

	strategy = get_op_opfamily_strategy(
		test->opno,
		lookup_type_cache(type, TYPECACHE_BTREE_OPFAMILY)->btree_opf);
	*bound = sj_integer(constant->constvalue, constant->constlen);
	if (strategy == (upper ? BTLessStrategyNumber : BTGreaterStrategyNumber))
		return !pg_add_s64_overflow(*bound, upper ? -1 : 1, bound);
	return strategy ==
		   (upper ? BTLessEqualStrategyNumber : BTGreaterEqualStrategyNumber);
}

/* If the test is a lower bound, look for an upper one close above it. */
static void
filter_by_range(ConstTargets *scan, const ConstTest *lower, List *quals)
{
	int64 least;
	ListCell *lc;

	if (!find_bound(lower, false, &least))
		return;

	foreach (lc, quals)
	{
		ConstTest upper;
		int64 greatest;
		SjFilter *filter;

		if (!parse_comparison(lfirst(lc), &upper) ||
			upper.column->varattno != lower->column->varattno ||
			!find_bound(&upper, true, &greatest) || greatest < least ||
			(uint64) greatest - (uint64) least >= MAX_KEYS)
			continue;

		filter = new_filter(
			scan,
			lookup_type_cache(lower->column->vartype, TYPECACHE_EQ_OPR)->eq_opr,
			InvalidOid);
		for (int64 i = 0; i <= greatest - least; i++)
			sj_filter_append(filter, least + i);
		apply(scan, lower->column, filter);
		return;
	}
}

/* Targets on a table that reject only rows for which the quals do not hold. */
List *
sj_constant_targets(PlanState *node, List *quals)
{
	ConstTargets made = {node};
	ListCell *lc;

	quals = list_truncate(list_copy(quals), MAX_CONDITIONS);
	foreach (lc, quals)
	{
		ConstTest test;

		CHECK_FOR_INTERRUPTS();
		if (IsA(lfirst(lc), ScalarArrayOpExpr))
			filter_by_list(&made, lfirst(lc));
		else if (parse_comparison(lfirst(lc), &test))
		{
			filter_by_values(&made, &test, &test.constant->constvalue,
							 &test.constant->constisnull, 1);
			filter_by_range(&made, &test, quals);
		}
	}
	return made.targets;
}

/* Is it more than a built-in comparison, a column or a constant? */
static bool
does_more_than_compare(Node *node, SjFinder *finder)
{
	Oid function;

	switch (nodeTag(node))
	{
		case T_BoolExpr:
		case T_BooleanTest:
		case T_Const:
		case T_List:
		case T_NullTest:
		case T_RelabelType:
		case T_Var:
			return false;
		case T_OpExpr:
		case T_ScalarArrayOpExpr:
			function = IsA(node, OpExpr)
						   ? ((OpExpr *) node)->opfuncid
						   : ((ScalarArrayOpExpr *) node)->opfuncid;
			return function >= FirstGenbkiObjectId ||
				   exprType(node) != BOOLOID ||
				   func_volatile(function) == PROVOLATILE_VOLATILE;
		case T_Param:
			return ((Param *) node)->paramkind != PARAM_EXTERN;
		default:
			return true;
	}
}

/*
 * The qual that a Seq Scan's rows are to meet, or NIL for any other node. Below
 * a Keys or Lookup node, the scan's count of rows would tell how many hidden
 * ones pass.
 */
static List *
qual_of_seq_scan(const Plan *plan)
{
	const CustomScan *owner = (const CustomScan *) plan;

	if (IsA(plan, SeqScan))
		return plan->qual;
	if (outerPlan(plan) == NULL || !IsA(outerPlan(plan), SeqScan))
		return NIL;
	if (sj_is_custom_plan(plan, &sj_keys_methods))
		return sj_decode_keys(owner).hides_rows ? NIL : owner->custom_exprs;
	if (sj_is_custom_plan(plan, &sj_lookup_methods))
		return sj_decode_lookup(owner).common.near_hidden_rows ? NIL
															   : plan->qual;
	return NIL;
}

/* The node must never run backward. */
void
sj_filter_by_constants(PlanState *node)
{
	bool is_lookup = sj_is_custom_plan(node->plan, &sj_lookup_methods);
	ScanState *scan = (ScanState *) node;
	List *quals = NIL;
	ExecProcNodeMtd unfiltered;
	ListCell *lc;

	if (node->plan->total_cost < MIN_SCANNED_ROWS * cpu_tuple_cost)
		return;

	foreach (lc, qual_of_seq_scan(node->plan))
	{
		if (list_length(quals) == MAX_CONDITIONS ||
			sj_find_in_expr(lfirst(lc), does_more_than_compare, NULL))
			break;
		quals = lappend(quals, lfirst(lc));
	}

	if (quals == NIL)
		return;

	if (is_lookup)
		scan = linitial(((CustomScanState *) node)->custom_ps);
	else if (!IsA(node, SeqScanState))
		scan = (ScanState *) outerPlanState(node);
	unfiltered = scan->ps.ExecProcNodeReal;
	sj_attach_targets(sj_constant_targets(&scan->ps, quals));

	/* A Lookup needs the number of rows struck, to know what its runs cost. */
	if (is_lookup && scan->ps.ExecProcNodeReal != unfiltered &&
		scan->ps.instrument == NULL)
		scan->ps.instrument = InstrAlloc(1, INSTRUMENT_ROWS, false);
}
