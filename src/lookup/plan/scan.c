/*
 * scan.c
 *		A lookup on a scan that is rescanned with "column = outer value".
 *
 *		SELECT (SELECT max(v) FROM r WHERE r.live AND r.k = l.k AND r.v < l.v)
 *		FROM l
 *
 * "r.live" goes in build_qual, which is tested once, before a row is kept.  The
 * other two go in probe_qual, which is tested on each row that a probe finds.
 * "r.k = l.k" is also the key.
 *
 * Stock tests a qual on the rows that pass those before it.  So does a build,
 * as long as all of those are in build_qual.  A later qual joins build_qual or
 * the key only if it can neither fail nor leak.
 */
#include "postgres.h"

#include "miscadmin.h"
#include "nodes/makefuncs.h"
#include "nodes/nodeFuncs.h"
#include "optimizer/clauses.h"
#include "optimizer/cost.h"
#include "optimizer/optimizer.h"

#include "analyze/build.h"
#include "common/compat.h"
#include "common/work_units.h"
#include "lookup/plan/clauses.h"
#include "lookup/plan/scan.h"
#include "plantree/exprs.h"
#include "plantree/hazards.h"
#include "plantree/hidden_rows.h"
#include "plantree/params.h"
#include "plantree/scan_notes.h"
#include "plantree/split_scan.h"
#include "plantree/walk.h"

/* A dearer qual is not moved ahead of the key, onto every row. */
#define MAX_BUILD_QUAL_OPERATORS 4

/* Index probes are replaced if one is expected for so many of the rows. */
#define TABLE_ROWS_PER_PROBE 2

/* Setting up a key filter costs a twentieth of a scan of so many rows. */
#define MIN_FILTERED_ROWS 4000

typedef struct ScanMatch
{
	const SjLookupSite *site;
	const PlannedStmt *stmt;
	Plan *scan;
	bool hidden; /* it reads rows that a policy or a barrier view hides */
	SjLookupSpec spec;
	SjKeeping keeping;
	SjVerdict keyless; /* why there is no key, if there is none */
} ScanMatch;

static bool
varies(const ScanMatch *match, Node *expr)
{
	return bms_overlap(sj_params_in(match->stmt, expr),
					   match->site->visit.varying);
}

static bool
reads_row(Node *expr)
{
	return sj_columns_in(expr, SJ_ANY_VARNO) != NULL;
}

/* A SubPlan or a whole-row Var is evaluated only as part of the node's qual. */
static bool
needs_plan_state(Node *expr)
{
	return sj_subplans_in(expr) != NIL ||
		   bms_is_member(SJ_COLUMN_BIT(InvalidAttrNumber),
						 sj_columns_in(expr, SJ_ANY_VARNO));
}

/* Does one operand read only the row, and the other only changing Params? */
static bool
find_row_side(const ScanMatch *match, const OpExpr *comparison,
			  SjSideId *row_side)
{
	Node *row;
	Node *outer;

	*row_side = reads_row(linitial(comparison->args)) ? SJ_LEFT : SJ_RIGHT;
	row = list_nth(comparison->args, *row_side);
	outer = list_nth(comparison->args, sj_other_side(*row_side));
	return reads_row(row) && !varies(match, row) && !reads_row(outer) &&
		   varies(match, outer);
}

static void
add_key(ScanMatch *match, const OpExpr *comparison, SjNullPolicy nulls,
		bool may_meet_all_rows)
{
	SjLookupKey *key;
	SjSideId row_side;

	if (comparison == NULL || !find_row_side(match, comparison, &row_side) ||
		list_length(match->spec.keys) == SJ_MAX_LOOKUP_KEYS)
		return;
	key = sj_make_lookup_key(comparison, comparison->opno, row_side, nulls);
	if (key == NULL)
		return;

	if ((match->hidden && key->may_leak) ||
		!(may_meet_all_rows ||
		  sj_key_may_go_first(match->site, key, comparison, match->hidden)))
		match->keyless = SJ_REFUSE_UNSAFE_LOOKUP_KEY;
	else
		match->spec.keys = lappend(match->spec.keys, key);
}

static bool
is_cheap_and_harmless(const ScanMatch *match, Node *qual)
{
	QualCost cost;

	if (!sj_expr_is_harmless(match->stmt, qual, true))
		return false;
	cost_qual_eval_node(&cost, qual, NULL);
	return cost.per_tuple <= MAX_BUILD_QUAL_OPERATORS * cpu_operator_cost;
}

/* The caller of an index lookup checks that all of its quals are harmless. */
static void
divide_quals(ScanMatch *match, List *quals)
{
	SjLookupSpec *spec = &match->spec;
	bool proved_harmless = spec->kind == SJ_LOOKUP_INDEX;
	ListCell *lc;

	foreach (lc, quals)
	{
		Node *qual = lfirst(lc);
		bool reached = !proved_harmless && spec->probe_qual == NIL;

		if (needs_plan_state(qual))
			spec->probes_with_whole_qual = true;
		else if (varies(match, qual))
		{
			SjNullPolicy nulls;
			const OpExpr *comparison = sj_comparison_in((Expr *) qual, &nulls);

			add_key(match, comparison, nulls, reached || proved_harmless);
		}
		else if (reached || is_cheap_and_harmless(match, qual))
		{
			spec->build_qual = lappend(spec->build_qual, qual);
			continue;
		}
		else
			spec->keeps_hidden_rows = match->hidden;
		spec->probe_qual = lappend(spec->probe_qual, qual);
	}
}

/* For want of any other key, take "column = ANY (outer array)". */
static void
add_list_key(ScanMatch *match)
{
	SjLookupSpec *spec = &match->spec;
	ListCell *lc;

	foreach (lc, spec->probe_qual)
	{
		const OpExpr *comparison = sj_list_comparison_in(lfirst(lc));
		bool first = lc == list_head(spec->probe_qual);

		if (comparison == NULL || needs_plan_state(lfirst(lc)) ||
			reads_row(lsecond(comparison->args)) ||
			(!first && sj_expr_can_fail(match->stmt, lfirst(lc))))
			continue;

		add_key(match, comparison, SJ_NULL_MATCHES_NOTHING, first);
		spec->key_is_list = spec->keys != NIL;
		if (spec->key_is_list)
			return;
	}
}

/* Replace each Var by the expression that a target list has for it. */
static Node *
expand_vars(Node *node, List *tlist)
{
	if (node != NULL && IsA(node, Var))
		return (Node *) list_nth_node(TargetEntry, tlist,
									  ((Var *) node)->varattno - 1)
			->expr;
	return expression_tree_mutator(node, expand_vars, tlist);
}

/* The scan is all of a correlated IN's subquery, so its output is a key too. */
static void
add_left_keys(ScanMatch *match)
{
	const SjLookupSite *site = match->site;
	Node *output = (Node *) match->scan->targetlist;
	List *keys = list_copy(match->spec.keys);
	ListCell *lc;

	if (!sj_expr_is_harmless(site->stmt, output, match->hidden) ||
		sj_skipping_shows(site->stmt, output) || varies(match, output) ||
		needs_plan_state(output) || contain_mutable_functions(output))
		return;

	foreach (lc, site->left_keys)
	{
		SjLookupKey *key = palloc(sizeof(SjLookupKey));

		*key = *(SjLookupKey *) lfirst(lc);
		key->row_value = (Expr *) expand_vars((Node *) key->row_value,
											  match->scan->targetlist);
		if (list_length(keys) == SJ_MAX_LOOKUP_KEYS ||
			(match->hidden &&
			 (key->may_leak || contain_leaked_vars((Node *) key->row_value))))
			return;
		keys = lappend(keys, key);
	}
	match->spec.keys = keys;
	match->spec.handed_param = site->handed_param;
	match->spec.copies_matter = false;
}

/*
 * Under EXISTS, "column > x" needs only the greatest value of each key, if no
 * other qual reads that column.
 */
static void
find_witness(ScanMatch *match)
{
	List *quals = match->spec.probe_qual;
	Bitmapset *seen = NULL;
	Bitmapset *shared = NULL;
	ListCell *lc;

	foreach (lc, quals)
	{
		Bitmapset *columns = sj_columns_in(lfirst(lc), SJ_ANY_VARNO);

		CHECK_FOR_INTERRUPTS();
		shared = bms_join(shared, bms_intersect(seen, columns));
		seen = bms_join(seen, columns);
	}
	foreach (lc, quals)
	{
		SjNullPolicy nulls;
		const OpExpr *comparison = sj_comparison_in(lfirst(lc), &nulls);
		SjSideId side;

		if (comparison != NULL && nulls == SJ_NULL_MATCHES_NOTHING &&
			find_row_side(match, comparison, &side) &&
			!bms_overlap(sj_columns_in(lfirst(lc), SJ_ANY_VARNO), shared) &&
			sj_choose_witness(&match->spec, comparison, side,
							  list_nth(comparison->args, side), true))
			return;
	}
}

/* The target entries whose columns must be kept.  A plain one may go unread. */
static List *
output_needed(const ScanMatch *match, Plan *parent)
{
	Bitmapset *read = NULL;
	List *needed = NIL;
	ListCell *lc;

	if (match->spec.output_is_unused)
		return NIL;
	if (parent == NULL || !sj_columns_read(parent, match->scan, &read))
		return match->scan->targetlist;

	foreach (lc, match->scan->targetlist)
	{
		TargetEntry *target = lfirst(lc);

		if (!IsA(target->expr, Var) || ((Var *) target->expr)->varattno <= 0 ||
			bms_is_member(SJ_COLUMN_BIT(target->resno), read))
			needed = lappend(needed, target);
	}
	return needed;
}

static SjVerdict
choose_columns(ScanMatch *match, Plan *parent)
{
	SjLookupSpec *spec = &match->spec;
	List *tested =
		spec->probes_with_whole_qual ? match->scan->qual : spec->probe_qual;
	ListCell *lc;

	spec->columns = sj_column_numbers(
		sj_columns_in(list_make2(tested, output_needed(match, parent)),
					  SJ_ANY_VARNO),
		spec->witness);

	/* The Lookup evaluates them all on a virtual slot, which has only these. */
	foreach (
		lc, sj_column_numbers(sj_columns_in(list_make2(match->scan->qual,
													   match->scan->targetlist),
											SJ_ANY_VARNO),
							  NULL))
	{
		int column = lfirst_int(lc);

		if (column < 0 && column != SelfItemPointerAttributeNumber &&
			column != TableOidAttributeNumber)
			return SJ_REFUSE_SYSTEM_COLUMN;
	}
	return SJ_ACCEPT;
}

/* The quals of an index scan, on the columns of its table. */
static List *
quals_on_table(Plan *scan, List *quals)
{
	if (!IsA(scan, IndexOnlyScan))
		return quals;
	return (List *) expand_vars((Node *) quals,
								((IndexOnlyScan *) scan)->indextlist);
}

/* An index scan computes its search values first, so those may fail. */
static Node *
without_search_value(Node *qual)
{
	OpExpr *comparison;
	Node *value;

	if (!is_opclause(qual))
		return qual;

	comparison = (OpExpr *) copyObjectImpl(qual);
	value = llast(comparison->args);
	if (!reads_row(value))
		llast(comparison->args) = sj_make_null(value);
	return (Node *) comparison;
}

/* The scan leaves out the quals that a partial index implies. */
static bool
uses_partial_index(const Plan *scan, const RelOptInfo *rel)
{
	Oid index = IsA(scan, IndexScan) ? ((const IndexScan *) scan)->indexid
				: IsA(scan, IndexOnlyScan)
					? ((const IndexOnlyScan *) scan)->indexid
					: InvalidOid;
	ListCell *lc;

	foreach (lc, rel->indexlist)
	{
		const IndexOptInfo *info = lfirst(lc);

		if (info->indexoid == index && info->indpred != NIL)
			return true;
	}
	return false;
}

/*
 * An Index Only Scan reads an indexed expression without calling its function.
 */
static bool
reads_stored_expression(const Plan *scan)
{
	ListCell *lc;

	if (!IsA(scan, IndexOnlyScan))
		return false;
	foreach (lc, ((const IndexOnlyScan *) scan)->indextlist)
	{
		if (!IsA(lfirst_node(TargetEntry, lc)->expr, Var))
			return true;
	}
	return false;
}

/* Does the Filter have a key?  Then the index may find many rows in vain. */
static bool
filters_by_equality(const ScanMatch *match)
{
	ScanMatch trial = *match;

	divide_quals(&trial, match->scan->qual);
	return trial.spec.keys != NIL;
}

/*
 * Under EXISTS, the whole table can stand in for an index.  Its rows come in
 * another order and all are read, so every qual must be harmless.
 */
static SjVerdict
match_index_probes(ScanMatch *match)
{
	Plan *scan = match->scan;
	const SjScanNote *note = sj_scan_note(match->stmt, sj_scanned_relid(scan));
	bool bitmap = IsA(scan, BitmapHeapScan);
	List *searched;
	List *tested;
	double rows;
	ListCell *lc;

	if (!match->spec.output_is_unused || note == NULL ||
		uses_partial_index(scan, note->rel) || reads_stored_expression(scan))
		return SJ_REFUSE_SUBQUERY_INDEXED;

	match->spec.kind = SJ_LOOKUP_INDEX;
	rows = note->rel->tuples + (double) note->rel->pages * SJ_TABLE_PAGE;
	match->spec.table_rows = (int) Min(rows, PG_INT32_MAX);
	if (!match->site->pass->forced && !filters_by_equality(match) &&
		match->site->visit.runs * TABLE_ROWS_PER_PROBE < rows)
		return SJ_REFUSE_SUBQUERY_INDEXED;

	searched = sj_source_expressions(scan);
	searched = quals_on_table(scan, bitmap ? searched : linitial(searched));
	tested = list_copy(quals_on_table(scan, scan->qual));
	divide_quals(match, list_concat_copy(searched, tested));

	foreach (lc, searched)
		tested = lappend(tested, bitmap ? lfirst(lc)
										: without_search_value(lfirst(lc)));
	if (match->spec.keys == NIL || match->spec.probes_with_whole_qual ||
		!sj_expr_is_harmless(match->stmt, tested, match->hidden))
		return SJ_REFUSE_SUBQUERY_INDEXED;
	return SJ_ACCEPT;
}

static bool
is_index_scan(const Plan *scan)
{
	return IsA(scan, IndexScan) || IsA(scan, IndexOnlyScan) ||
		   IsA(scan, BitmapHeapScan);
}

/* The plan that a Subquery or Bitmap Heap Scan reads, or NULL. */
static Plan *
source_plan(Plan *scan)
{
	return IsA(scan, SubqueryScan) ? ((SubqueryScan *) scan)->subplan
								   : outerPlan(scan);
}

/* The parameters that decide which rows the scan reads. */
static Bitmapset *
source_params(const PlannedStmt *stmt, Plan *scan)
{
	if (IsA(scan, CteScan))
		return sj_params_below(
			stmt, sj_subplan_tree(stmt, ((CteScan *) scan)->ctePlanId));
	return bms_join(sj_params_below(stmt, source_plan(scan)),
					sj_params_in(stmt, sj_source_expressions(scan)));
}

/* The target list may be volatile: it is computed for each row returned. */
static SjVerdict
judge_scan(ScanMatch *match)
{
	Plan *scan = match->scan;

	match->keeping = sj_judge_site(match->site, source_plan(scan),
								   (Node *) sj_input_expressions(scan));
	if (match->keeping.verdict == SJ_ACCEPT &&
		(sj_scan_is_unrepeatable(match->stmt, scan) ||
		 !sj_params_are_announced(match->stmt, match->spec.input_params)))
		return SJ_REFUSE_UNREPEATABLE_INPUT;
	return match->keeping.verdict;
}

/* A key filter computes the outer value before the scan has found a row. */
static int
choose_filter_key(const ScanMatch *match)
{
	const SjScanNote *note =
		sj_scan_note(match->stmt, sj_scanned_relid(match->scan));
	ListCell *lc;

	if (!IsA(match->scan, SeqScan) || note == NULL || match->spec.key_is_list ||
		(note->rel->tuples < MIN_FILTERED_ROWS && !match->site->pass->forced))
		return -1;

	foreach (lc, match->spec.keys)
	{
		const SjLookupKey *key = lfirst(lc);

		if (key->nulls == SJ_NULL_MATCHES_NOTHING &&
			sj_lookup_key_column(key) != NULL &&
			sj_key_kind(key->opno, key->collation) != SJ_KIND_OTHER &&
			!sj_expr_can_fail(match->stmt, key->outer_value) &&
			!(match->site->visit.may_pause &&
			  contain_mutable_functions((Node *) key->outer_value)))
			return foreach_current_index(lc);
	}
	return -1;
}

static SjVerdict
match_scan(ScanMatch *match, Plan *parent)
{
	SjLookupSpec *spec = &match->spec;
	Plan *scan = match->scan;
	SjVerdict verdict = SJ_ACCEPT;

	spec->input_params = source_params(match->stmt, scan);
	if (!bms_overlap(spec->input_params, match->site->visit.innermost))
	{
		divide_quals(match, scan->qual);
		if (parent == NULL && match->site->left_keys != NIL)
			add_left_keys(match);
		if (spec->keys == NIL)
			add_list_key(match);
	}
	else if (is_index_scan(scan))
	{
		spec->input_params = NULL;
		verdict = match_index_probes(match);
	}
	if (verdict != SJ_ACCEPT)
		return verdict;

	if (spec->output_is_unused && !spec->probes_with_whole_qual &&
		!spec->key_is_list)
		find_witness(match);
	if (spec->keys == NIL && spec->witness == NULL)
		return match->keyless;

	spec->input_params = bms_add_members(
		spec->input_params, sj_params_in(match->stmt, spec->build_qual));
	verdict = judge_scan(match);
	if (verdict == SJ_ACCEPT &&
		!sj_can_split_scan(match->stmt, scan, output_needed(match, parent)))
		return SJ_REFUSE_SYSTEM_COLUMN;
	return verdict == SJ_ACCEPT ? choose_columns(match, parent) : verdict;
}

/* The parent is NULL at the top of a subquery. */
SjVerdict
sj_attach_scan_lookup(const SjLookupSite *site, Plan *parent, Plan **slot)
{
	Plan *scan = *slot;
	Node *output = (Node *) scan->targetlist;
	ScanMatch match = {
		.site = site,
		.stmt = site->stmt,
		.scan = scan,
		.spec = {.kind = SJ_LOOKUP_SCAN, .handed_param = -1, .filter_key = -1},
		.keyless = SJ_REFUSE_NO_LOOKUP_KEY};
	SjVerdict verdict;

	if (IsA(scan, SampleScan) || IsA(scan, ForeignScan) ||
		IsA(scan, CustomScan))
		return SJ_REFUSE_UNREPEATABLE_INPUT;

	/* A WorkTable Scan has no row type until it first runs. */
	if (IsA(scan, WorkTableScan))
		return match.keyless;
	if (scan->parallel_aware || (scan->qual == NIL && !site->visit.only_tested))
		return is_index_scan(scan) ? SJ_REFUSE_SUBQUERY_INDEXED : match.keyless;

	match.hidden = sj_plan_sees_hidden_rows(site->stmt, scan);
	match.spec.copies_matter = !site->visit.only_tested;
	match.spec.output_is_unused = site->visit.only_tested &&
								  !sj_expr_can_fail(site->stmt, output) &&
								  !sj_skipping_shows(site->stmt, output);
	verdict = match_scan(&match, parent);
	if (verdict != SJ_ACCEPT)
		return verdict;

	if (match.spec.probes_with_whole_qual)
		match.spec.probe_qual = NIL;
	match.spec.filter_key = choose_filter_key(&match);
	*slot = sj_wrap_in_lookup(site, scan, &match.keeping, &match.spec);
	sj_split_scan(match.stmt, (CustomScan *) *slot);
	return SJ_ACCEPT;
}
