/*
 * any_source.c
 *		Quicker ways to the rows of an IN's subquery than reading them all.
 *
 *		DELETE FROM small WHERE id NOT IN (SELECT small_id FROM large)
 *
 * If the subquery just scans a table for one column, its lookup may probe an
 * index on that column.  Without one, it may put a key filter on the scan, with
 * the values in the outer table.  For few outer rows either beats hashing the
 * subquery too, so the lookup then takes the place of the server's hash table.
 */
#include "postgres.h"

#include "access/stratnum.h"
#include "catalog/pg_am.h"
#include "miscadmin.h"
#include "nodes/makefuncs.h"
#include "nodes/nodeFuncs.h"
#include "optimizer/cost.h"
#include "optimizer/optimizer.h"
#include "utils/lsyscache.h"

#include "analyze/build.h"
#include "analyze/equality.h"
#include "common/compat.h"
#include "common/finder.h"
#include "lookup/plan/any_source.h"
#include "lookup/plan/like_scans.h"
#include "lookup/plan/match.h"
#include "lookup/plan/scan.h"
#include "plantree/exprs.h"
#include "plantree/hazards.h"
#include "plantree/hidden_rows.h"
#include "plantree/params.h"
#include "plantree/scan_notes.h"
#include "plantree/walk.h"

/* A probe takes as long as a build does for so many rows. */
#define ROWS_PER_PROBE 24

/* To replace hashing, probes must be expected to be this much faster. */
#define MARGIN 3

/* Hashing fewer rows takes too little time to gain much. */
#define MIN_HASHED_ROWS 4000

/* The outer table must be this many times smaller to be read for its values. */
#define MIN_SIZE_RATIO 8

/* In units of cpu_tuple_cost, with its share of a page: some 250 bytes. */
#define MAX_SHORT_ROW_COST 4

static const SjSubplanCall *
first_call(const SjLookupSite *site)
{
	return linitial(site->visit.subplan->calls);
}

/* If the test is on a column of a table that is scanned once, its rows. */
static const RelOptInfo *
outer_table(const SjLookupSite *site)
{
	const SjSubplanCall *call = first_call(site);
	const OpExpr *test = (const OpExpr *) call->subplan->testexpr;
	const SjScanNote *note =
		sj_scan_note(site->stmt, sj_scanned_relid(call->host->plan));

	return list_length(site->visit.subplan->calls) == 1 &&
				   IsA(call->host->plan, SeqScan) && note != NULL &&
				   is_opclause(test) &&
				   sj_plain_var(linitial(test->args)) != NULL
			   ? note->rel
			   : NULL;
}

/* The estimate of a scan's rows before a subquery takes that to come last. */
static double
calls_per_run(const PlannedStmt *stmt, const SjSubplanCall *call)
{
	const Plan *host = call->host->plan;
	const SjScanNote *note = sj_scan_note(stmt, sj_scanned_relid(host));

	if (call->place == SJ_CALL_IN_TLIST)
		return Max(call->rows, host->plan_rows);
	if (IsA(host, SeqScan) && note != NULL && note->rel->tuples > 0 &&
		!list_member_ptr(sj_subplans_in(llast(host->qual)), call->subplan))
		return note->rel->tuples;
	return sj_rows_tested(stmt, host);
}

static bool
few_probes_are_expected(const SjLookupSite *site, const SjLookupSpec *spec,
						const SjLikeScans *like)
{
	double descents = list_length(like->scans);
	double rows = 0;
	double calls = 0;
	ListCell *lc;

	foreach (lc, site->visit.subplan->calls)
	{
		const SjSubplanCall *call = lfirst(lc);

		calls += call->host->runs * call->host->fraction *
				 calls_per_run(site->stmt, call);
	}
	foreach (lc, like->scans)
		rows += ((Plan *) lfirst(lc))->plan_rows;
	return site->pass->forced || calls * descents * ROWS_PER_PROBE *
										 (spec->was_hashed ? MARGIN : 1) <=
									 rows;
}

static bool
is_computed_by_host(Node *node, SjFinder *unused)
{
	return IsA(node, Aggref) || IsA(node, GroupingFunc) ||
		   IsA(node, WindowFunc);
}

/* The way back to hashing compiles the test again, after its host starts. */
static bool
may_compile_again(const SjSubplanCall *call)
{
	const Plan *host = call->host->plan;

	return (sj_scanned_relid(host) != 0 || sj_is_core_join(host) ||
			IsA(host, Result) || IsA(host, Agg)) &&
		   !sj_find_in_expr(call->subplan->testexpr, is_computed_by_host, NULL);
}

/*
 * Is a hashed SubPlan worth a closer look?  One that treats NULL as false is
 * left to keys_to_index.  One with parameters may rightly keep old rows.
 */
bool
sj_may_beat_hashing(const SjLookupSite *site)
{
	Plan *top = site->visit.plan;
	ListCell *lc;

	if (top->total_cost < MIN_HASHED_ROWS * cpu_tuple_cost &&
		!site->pass->forced)
		return false;
	foreach (lc, site->visit.subplan->calls)
	{
		const SjSubplanCall *call = lfirst(lc);

		if (call->subplan->unknownEqFalse ||
			!is_opclause(call->subplan->testexpr) || !may_compile_again(call))
			return false;
	}
	return bms_is_empty(sj_params_below(site->stmt, top)) &&
		   !sj_statement_hides_rows(site->stmt);
}

/* A btree that begins with the column, and has all rows that pass the quals. */
static Oid
find_index(const RelOptInfo *rel, AttrNumber column, Oid type, Oid opno,
		   Oid collation)
{
	const IndexOptInfo *best = NULL;
	Oid left;
	Oid right;
	ListCell *lc;

	op_input_types(opno, &left, &right);
	if (!IsPolymorphicType(left))
		type = InvalidOid;
	foreach (lc, rel->indexlist)
	{
		const IndexOptInfo *index = lfirst(lc);

		if (index->relam == BTREE_AM_OID && !index->hypothetical &&
			index->indexkeys[0] == column &&
			index->indexcollations[0] == collation &&
			index->opcintype[0] == left &&
			get_op_opfamily_strategy(opno, index->opfamily[0]) ==
				BTEqualStrategyNumber &&
			OidIsValid(get_opfamily_proc(index->opfamily[0], left, right, 1)) &&
			sj_trust_stand_in(opno, collation, type, type,
							  index->opfamily[0]) != SJ_TRUST_NEVER &&
			(index->indpred == NIL ||
			 predicate_implied_by(index->indpred, rel->baserestrictinfo,
								  false)) &&
			(best == NULL || index->pages < best->pages))
			best = index;
	}
	return best != NULL ? best->indexoid : InvalidOid;
}

/* The key's row_value is a column of the first table. */
static bool
find_index_route(const SjLookupSite *site, SjLookupSpec *spec,
				 const SjLikeScans *like, const SjLookupKey *key)
{
	List *quals = list_concat_copy(like->searched, like->filter);
	Var *column = sj_lookup_key_column(key);
	Oid opno = get_commutator(key->opno);
	int position = 0;
	ListCell *lc;

	if (!OidIsValid(opno) ||
		!bms_is_empty(sj_params_below(site->stmt, site->visit.plan)) ||
		sj_plan_sees_hidden_rows(site->stmt, site->visit.plan) ||
		!sj_expr_is_harmless(site->stmt, quals, false) ||
		!few_probes_are_expected(site, spec, like))
		return false;

	while (list_nth_node(Var, like->set.columns, position)->varattno !=
		   column->varattno)
		position++;
	foreach (lc, like->set.tables)
	{
		SjLookupTable *table = lfirst(lc);

		CHECK_FOR_INTERRUPTS();
		table->index =
			find_index(sj_scan_note(site->stmt, table->scanrelid)->rel,
					   (AttrNumber) list_nth_int(table->columns, position),
					   column->vartype, opno, key->collation);
		if (!OidIsValid(table->index))
			return false;
	}

	spec->index = (SjIndexRoute){opno, quals};
	return true;
}

static bool
outer_table_is_small(const SjLookupSite *site, const SjTableSet *inner)
{
	const RelOptInfo *outer = outer_table(site);

	return outer != NULL &&
		   (site->pass->forced ||
			(outer->tuples * MIN_SIZE_RATIO <= site->visit.plan->plan_rows &&
			 (double) outer->pages * MIN_SIZE_RATIO <= inner->pages));
}

/*
 * IN does not mind repeated values, or their order.  The position is that of
 * the subquery's column in the output of the plan that is returned.
 */
static Plan *
without_distinct(Plan *plan, int *position)
{
	*position = 0;
	while (plan->qual == NIL && plan->initPlan == NIL &&
		   list_length(plan->targetlist) == 1 &&
		   (IsA(plan, Unique) || IsA(plan, Sort) ||
			(IsA(plan, Agg) && ((Agg *) plan)->numCols == 1 &&
			 ((Agg *) plan)->groupingSets == NIL)))
	{
		Var *column =
			(Var *) linitial_node(TargetEntry, plan->targetlist)->expr;

		if (!IsA(column, Var) ||
			sj_equal_values_may_differ(column->vartype, column->vartypmod,
									   column->varcollid))
			break;
		*position = column->varattno - 1;
		plan = outerPlan(plan);
	}
	return plan;
}

/*
 * Returns whether there is such a way.  The planner puts a Material above a
 * subquery that it does not hash.  That is removed from *input where a table is
 * rescanned as quickly, and the build is then spared a copy.
 */
bool
sj_find_quicker_source(const SjLookupSite *site, SjLookupSpec *spec,
					   Plan **input)
{
	Plan *top = *input;
	Plan *scan =
		IsA(top, Material) && top->initPlan == NIL ? outerPlan(top) : top;
	bool is_cheap = IsA(scan, SeqScan) &&
					scan->total_cost <=
						MAX_SHORT_ROW_COST * cpu_tuple_cost * scan->plan_rows;
	SjLookupKey key;
	SjLikeScans like;
	Plan *source;
	int position;

	if (spec->keys == NIL || scan->initPlan != NIL)
		return false;
	if (is_cheap && scan->qual == NIL)
		*input = scan;
	if (list_length(spec->columns) != 1 || list_length(scan->targetlist) != 1)
		return false;
	source = without_distinct(scan, &position);
	if (source->initPlan != NIL || !sj_list_scans(site->stmt, source, &like) ||
		!sj_scans_are_alike(site->stmt, &like))
		return false;
	like.tlist = list_make1(
		makeTargetEntry(list_nth_node(TargetEntry, like.tlist, position)->expr,
						1, NULL, false));

	key = *(SjLookupKey *) linitial(spec->keys);
	key.row_value = (Expr *) sj_expand_vars((Node *) key.row_value, like.tlist);
	if (sj_lookup_key_column(&key) == NULL ||
		!sj_read_from_tables(site->stmt, &like,
							 list_make2(like.searched, like.filter),
							 like.tlist))
		return false;
	spec->excludes_nulls = predicate_implied_by(
		list_make1(sj_make_not_null(sj_lookup_key_column(&key))),
		list_concat_copy(like.searched, like.filter), false);
	if (find_index_route(site, spec, &like, &key))
	{
		spec->tables = like.set;
		return true;
	}

	/* A filtered scan costs little, however wide its rows or dear its quals. */
	if (!sj_key_may_filter(site, scan, &key) ||
		sj_statement_hides_rows(site->stmt) ||
		(spec->was_hashed
			 ? !outer_table_is_small(site, &like.set)
			 : !is_cheap && !outer_table_is_small(site, &like.set)))
		return false;
	*input = scan;
	spec->filter_key = 0;
	if (spec->was_hashed)
		spec->tables = like.set;
	return true;
}
