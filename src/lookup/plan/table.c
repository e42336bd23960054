/*
 * table.c
 *		A lookup that reads tables itself, for index probes or an Append.
 *
 *		SELECT (SELECT max(at) FROM orders b WHERE b.customer = a.customer)
 *		FROM orders a
 *
 * The child stays as the planner made it, and serves every run that the lookup
 * does not.  A build reads rows that stock may never reach, so what it computes
 * must be harmless.  A probe returns the child's rows in the child's order,
 * unless nothing above could show the order.
 */
#include "postgres.h"

#include "access/xact.h"
#include "miscadmin.h"
#include "nodes/nodeFuncs.h"
#include "utils/lsyscache.h"

#include "analyze/build.h"
#include "analyze/equality.h"
#include "analyze/functions.h"
#include "common/compat.h"
#include "common/finder.h"
#include "lookup/plan/clauses.h"
#include "lookup/plan/table.h"
#include "lookup/plan/witness.h"
#include "plantree/exprs.h"
#include "plantree/hazards.h"
#include "plantree/params.h"
#include "plantree/scan_notes.h"
#include "plantree/walk.h"

/* One descent of an index pays for reading so many rows of a build. */
#define ROWS_PER_DESCENT 3
#define FETCHES_PER_DESCENT 4

/* The planner scans so small a partition even if it has an index. */
#define MAX_RESCANNED_PAGES 8

/* Probing one more lookup takes as long as building does for so many rows. */
#define ROWS_PER_VISIT 2

/* More would each have too little memory. */
#define MAX_LOOKUPS_APART 64

/* Fewer descents take less time than adding the node. */
#define MIN_DESCENTS 200

typedef struct LargestScan
{
	const PlannedStmt *stmt;
	double *rows;
} LargestScan;

/* The most rows that one of the plan's Seq Scans could return. */
static bool
note_largest_scan(Plan *plan, const void *arg)
{
	const LargestScan *largest = arg;
	const SjScanNote *note =
		sj_scan_note(largest->stmt, sj_scanned_relid(plan));

	if (note != NULL && (IsA(plan, SeqScan) || IsA(plan, CteScan)))
		*largest->rows = Max(*largest->rows, note->rel->tuples);
	return false;
}

/*
 * How often the node could run, if the estimates of quals are too low.  A plan
 * that scans so many rows does not notice a node that turns out needless.
 */
static double
most_runs(const SjLookupSite *site)
{
	double runs = site->visit.runs * site->visit.leeway;
	LargestScan largest = {site->stmt, &runs};

	for (const SjVisit *visit = &site->visit; visit->parent != NULL;
		 visit = visit->parent)
	{
		if (!sj_is_loop_inner(visit))
			continue;
		if (!visit->parent->limited)
			sj_find_in_plan(outerPlan(visit->parent->plan), note_largest_scan,
							&largest);
		break;
	}
	return runs;
}

/* An equality in the Filter means that the index may find many rows in vain. */
static bool
filters_by_equality(const SjLookupSite *site, Plan *scan)
{
	SjScanMatch trial = {.site = site, .stmt = site->stmt};
	ListCell *lc;

	foreach (lc, scan->qual)
		if (sj_add_qual(&trial, lfirst(lc), false, true))
			return true;
	return false;
}

/* Could the runs ever pay for a build?  The clock says whether they do. */
static bool
may_pay(const SjLookupSite *site, const SjLikeScans *like)
{
	Plan *top = site->visit.plan;
	Plan *first = linitial(like->scans);
	double fetched = site->visit.limited ? 1 : top->plan_rows;
	double descents;

	if (site->pass->forced || filters_by_equality(site, first))
		return true;

	/* plan_rows omits the rows that the qual removes; total_cost has them. */
	if (first->qual != NIL && !site->visit.limited)
		fetched = Max(fetched, top->total_cost - top->startup_cost);
	descents = most_runs(site) *
			   (list_length(like->scans) + fetched / FETCHES_PER_DESCENT);
	return descents >= MIN_DESCENTS &&
		   descents * ROWS_PER_DESCENT >= like->set.rows;
}

/*
 * A lookup on each partition reads only as far as its runs do, and can filter
 * its scan.  That is better as long as visiting all of them costs little.
 */
static bool
few_visits_are_expected(const SjLookupSite *site, const SjLikeScans *like)
{
	int count = list_length(like->scans);

	return !like->set.has_index_scan && !site->pass->forced &&
		   count <= MAX_LOOKUPS_APART &&
		   site->visit.runs * count * ROWS_PER_VISIT < like->set.rows;
}

/* An index scan computes its search values first, so those may fail. */
static Node *
without_search_value(Node *qual)
{
	OpExpr *comparison;
	Node *value;

	/* Another operator than a btree's may fail by that value, as LIKE does. */
	if (!is_opclause(qual) ||
		get_op_index_interpretation(((OpExpr *) qual)->opno) == NIL)
		return qual;

	comparison = (OpExpr *) copyObjectImpl(qual);
	value = llast(comparison->args);
	if (!sj_reads_row(value))
		llast(comparison->args) = sj_make_null(value);
	return (Node *) comparison;
}

/* Which rows may meet the quals that a probe tests? */
typedef enum Tolerance
{
	ANY_ROWS,
	STOCKS_ROWS,
	NO_ROWS /* an index condition could fail, on a row that the index skips */
} Tolerance;

/* A key's qual meets only rows on which the key has been computed. */
static Tolerance
divide_quals(SjScanMatch *match, const SjLikeScans *like)
{
	Tolerance tolerance = ANY_ROWS;
	ListCell *lc;

	foreach (lc, list_concat_copy(like->searched, like->filter))
	{
		Node *qual = lfirst(lc);
		bool is_searched =
			foreach_current_index(lc) < list_length(like->searched);
		bool harmless = sj_expr_is_harmless(match->stmt,
											is_searched && like->are_uniform
												? without_search_value(qual)
												: qual,
											match->hidden);

		CHECK_FOR_INTERRUPTS();

		/* Unlike the index, a probe would fail only given some hidden row. */
		if (is_searched && match->hidden && sj_expr_can_fail(match->stmt, qual))
			return NO_ROWS;
		if (sj_add_qual(match, qual, false, harmless) || harmless)
			continue;
		if (is_searched || !like->are_uniform)
			return NO_ROWS;
		tolerance = STOCKS_ROWS;
	}
	return tolerance;
}

/*
 * Of equal values, min() and max() return one that depends on the order.  With
 * DISTINCT or ORDER BY, an aggregate may count on the index's order.
 */
static bool
shows_order(Node *node, SjFinder *unused)
{
	Aggref *call = (Aggref *) node;
	Node *value;

	if (!IsA(node, Aggref))
		return false;
	if (!sj_ignores_order(call->aggfnoid) || call->aggdistinct != NIL ||
		call->aggorder != NIL)
		return true;
	if (!sj_is_min_or_max(call->aggfnoid))
		return false;
	value = (Node *) linitial_node(TargetEntry, call->args)->expr;
	return sj_equal_values_may_differ(exprType(value), exprTypmod(value),
									  call->inputcollid);
}

/* An aggregate reads all rows, so each qual meets the same ones. */
static bool
order_cannot_show(const SjScanMatch *match, Tolerance tolerance)
{
	const SjVisit *visit = &match->site->visit;
	Plan *parent = visit->parent != NULL ? visit->parent->plan : NULL;
	List *exprs;

	if (visit->only_tested)
		return tolerance == ANY_ROWS &&
			   !sj_expr_can_fail(match->stmt, match->tlist);
	if (parent == NULL || !sj_is_plain_aggregate(parent))
		return false;
	exprs = list_make2(parent->targetlist, parent->qual);
	return !sj_skipping_shows(match->stmt, exprs) &&
		   !sj_find_in_expr(exprs, shows_order, NULL);
}

/*
 * Where the key or a fixed value picks the partitions, each had better have a
 * lookup of its own, which is built only if that partition is probed.
 */
static bool
prunes_to_few(const SjScanMatch *match, const Bitmapset *pruning)
{
	ListCell *lc;

	foreach (lc, match->spec.keys)
	{
		Expr *value = ((SjLookupKey *) lfirst(lc))->outer_value;

		if (bms_overlap(pruning, sj_params_in(match->stmt, value)))
			return true;
	}
	return !bms_is_subset(pruning, match->site->visit.varying);
}

/*
 * A partition is also better off alone if each run reads the same few rows by
 * an index, or if a key that is left to the child would have it scanned again.
 * Under SERIALIZABLE, only a lookup of its own may build from the start.
 */
static bool
partitions_should_stay_apart(const SjScanMatch *match, const SjLikeScans *like)
{
	ListCell *lc;

	if (sj_scanned_relid(match->scan) != 0)
		return false;
	foreach (lc, like->scans)
	{
		Plan *scan = lfirst(lc);
		const SjScanNote *note =
			sj_scan_note(match->stmt, sj_scanned_relid(scan));

		CHECK_FOR_INTERRUPTS();
		if (note->rel->pages > MAX_RESCANNED_PAGES &&
			(IsA(scan, SeqScan)
				 ? match->spec.order != SJ_ORDER_AGREES
				 : !sj_varies(match, (Node *) sj_source_expressions(scan))))
			return true;
	}
	return IsolationIsSerializable();
}

static SjVerdict
match_tables(SjScanMatch *match, SjLikeScans *like)
{
	SjLookupSpec *spec = &match->spec;
	Plan *top = match->scan;
	Bitmapset *pruning =
		sj_params_in(match->stmt, sj_pruning_steps(match->stmt, top));
	Tolerance tolerance;
	List *output;

	like->set.is_pruned = !bms_is_empty(pruning);
	like->are_uniform &= !like->set.is_pruned;
	match->tlist = like->tlist;
	tolerance = divide_quals(match, like);
	if (tolerance == NO_ROWS || prunes_to_few(match, pruning))
		return SJ_REFUSE_SUBQUERY_INDEXED;

	if (!order_cannot_show(match, tolerance))
		spec->order = sj_order_against_heap(match->stmt, top, like);
	if (partitions_should_stay_apart(match, like))
		return SJ_REFUSE_SUBQUERY_INDEXED;
	if (tolerance == ANY_ROWS)
		sj_find_witness(match);

	/* Under an unknown order, a key with several rows would gain nothing. */
	if (spec->keys == NIL ||
		(spec->order == SJ_ORDER_UNKNOWN && spec->witness == NULL &&
		 top->plan_rows > list_length(like->scans) &&
		 !match->site->pass->forced))
		return SJ_REFUSE_SUBQUERY_INDEXED;

	output = sj_output_needed(match);
	if (!sj_read_from_tables(
			match->stmt, like,
			list_make3(like->searched, like->filter, spec->witness), output))
		return SJ_REFUSE_SYSTEM_COLUMN;
	sj_choose_columns(match, spec->probe_qual, output);
	spec->tables = like->set;
	spec->input_params = sj_params_in(match->stmt, spec->build_qual);
	return SJ_ACCEPT;
}

/* The site is an index scan with changing conditions, or an Append. */
SjVerdict
sj_attach_table_lookup(const SjLookupSite *site)
{
	Plan *top = site->visit.plan;
	SjVerdict refusal = SJ_REFUSE_NO_LOOKUP_KEY;
	SjLikeScans like;
	SjScanMatch match;
	SjKeeping keeping;
	SjVerdict verdict;
	Plan *node;

	if (!sj_list_scans(site->stmt, top, &like))
		return refusal;
	if (like.set.has_index_scan)
		refusal = SJ_REFUSE_SUBQUERY_INDEXED;
	if (!may_pay(site, &like) || few_visits_are_expected(site, &like) ||
		!sj_scans_are_alike(site->stmt, &like))
		return refusal;

	match = sj_start_match(site, SJ_LOOKUP_TABLE);
	verdict = match_tables(&match, &like);
	if (verdict != SJ_ACCEPT)
		return like.set.has_index_scan ? verdict : refusal;
	keeping = sj_judge_site(site, top,
							list_make3(like.searched, like.filter, like.tlist));
	if (keeping.verdict != SJ_ACCEPT)
		return keeping.verdict;

	/* The node may be rescanned while its child is not. */
	node = sj_wrap_in_lookup(site, top, &keeping, &match.spec);
	node->initPlan = top->initPlan;
	top->initPlan = NIL;
	*site->visit.slot = node;
	return SJ_ACCEPT;
}
