/*
 * scan.c
 *		A lookup on a scan that is rescanned with "column = outer value".
 *
 * The lookup takes over the scan's qual and target list, and keeps the rows
 * that the scan itself reads.  match.c divides the quals.
 */
#include "postgres.h"

#include "optimizer/clauses.h"
#include "optimizer/optimizer.h"

#include "common/compat.h"
#include "lookup/plan/clauses.h"
#include "lookup/plan/scan.h"
#include "lookup/plan/table.h"
#include "lookup/plan/witness.h"
#include "plantree/exprs.h"
#include "plantree/hazards.h"
#include "plantree/params.h"
#include "plantree/scan_notes.h"
#include "plantree/split_scan.h"

/* Setting up a key filter costs a twentieth of a scan of so many rows. */
#define MIN_FILTERED_ROWS 4000

/* For want of any other key, take "column = ANY (outer array)". */
static void
add_list_key(SjScanMatch *match)
{
	SjLookupSpec *spec = &match->spec;
	ListCell *lc;

	foreach (lc, spec->probe_qual)
	{
		const OpExpr *comparison = sj_list_comparison_in(lfirst(lc));
		bool first = lc == list_head(spec->probe_qual);

		if (comparison == NULL || sj_needs_plan_state(lfirst(lc)) ||
			sj_reads_row(lsecond(comparison->args)) ||
			(!first && sj_expr_can_fail(match->stmt, lfirst(lc))))
			continue;

		sj_add_key(match, comparison, SJ_NULL_MATCHES_NOTHING, first);
		spec->key_is_list = spec->keys != NIL;
		if (spec->key_is_list)
			return;
	}
}

/* The scan is all of a correlated IN's subquery, so its output is a key too. */
static void
add_left_keys(SjScanMatch *match)
{
	const SjLookupSite *site = match->site;
	Node *output = (Node *) match->scan->targetlist;
	List *keys = list_copy(match->spec.keys);
	ListCell *lc;

	if (!sj_expr_is_harmless(site->stmt, output, match->hidden) ||
		sj_skipping_shows(site->stmt, output) || sj_varies(match, output) ||
		sj_needs_plan_state(output) || contain_mutable_functions(output))
		return;

	foreach (lc, site->left_keys)
	{
		SjLookupKey *key = palloc(sizeof(SjLookupKey));

		*key = *(SjLookupKey *) lfirst(lc);
		key->row_value = (Expr *) sj_expand_vars((Node *) key->row_value,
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

/* The Lookup evaluates the scan's expressions on a virtual slot. */
static bool
reads_other_system_column(const Plan *scan)
{
	Bitmapset *columns =
		sj_columns_in(list_make2(scan->qual, scan->targetlist), SJ_ANY_VARNO);
	int first;

	columns = bms_del_member(columns, SJ_COLUMN_BIT(TableOidAttributeNumber));
	columns =
		bms_del_member(columns, SJ_COLUMN_BIT(SelfItemPointerAttributeNumber));
	first = bms_next_member(columns, -1);
	return first >= 0 && SJ_BIT_COLUMN(first) < 0;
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
static SjKeeping
judge_scan(const SjScanMatch *match)
{
	Plan *scan = match->scan;
	SjKeeping keeping = sj_judge_site(match->site, source_plan(scan),
									  (Node *) sj_input_expressions(scan));

	if (keeping.verdict == SJ_ACCEPT &&
		(sj_scan_is_unrepeatable(match->stmt, scan) ||
		 !sj_params_are_announced(match->stmt, match->spec.input_params)))
		keeping.verdict = SJ_REFUSE_UNREPEATABLE_INPUT;
	return keeping;
}

/*
 * May the key, whose row_value is on the scan's tuple, serve as a key filter?
 * That computes the outer value before the scan has found a row.
 */
bool
sj_key_may_filter(const SjLookupSite *site, const Plan *scan,
				  const SjLookupKey *key)
{
	const SjScanNote *note = sj_scan_note(site->stmt, sj_scanned_relid(scan));

	return IsA(scan, SeqScan) && note != NULL &&
		   (note->rel->tuples >= MIN_FILTERED_ROWS || site->pass->forced) &&
		   sj_lookup_key_column(key) != NULL &&
		   sj_key_kind(key->opno, key->collation) != SJ_KIND_OTHER &&
		   !sj_expr_can_fail(site->stmt, key->outer_value) &&
		   !(site->visit.may_pause &&
			 contain_mutable_functions((Node *) key->outer_value));
}

static int
choose_filter_key(const SjScanMatch *match)
{
	ListCell *lc;

	foreach (lc, match->spec.key_is_list ? NIL : match->spec.keys)
	{
		const SjLookupKey *key = lfirst(lc);

		if (key->nulls == SJ_NULL_MATCHES_NOTHING &&
			sj_key_may_filter(match->site, match->scan, key))
			return foreach_current_index(lc);
	}
	return -1;
}

static void
find_keys(SjScanMatch *match)
{
	SjLookupSpec *spec = &match->spec;
	ListCell *lc;

	foreach (lc, match->scan->qual)
		sj_add_qual(match, lfirst(lc), spec->probe_qual == NIL, false);
	if (match->site->left_keys != NIL)
		add_left_keys(match);
	if (spec->keys == NIL)
		add_list_key(match);
	sj_find_witness(match);
}

SjVerdict
sj_attach_scan_lookup(const SjLookupSite *site)
{
	Plan *scan = site->visit.plan;
	SjScanMatch match;
	SjLookupSpec *spec = &match.spec;
	SjKeeping keeping;
	Bitmapset *params;
	List *output;

	if (IsA(scan, SampleScan) || IsA(scan, ForeignScan) ||
		IsA(scan, CustomScan))
		return SJ_REFUSE_UNREPEATABLE_INPUT;

	/* A WorkTable Scan has no row type until it first runs. */
	if (IsA(scan, WorkTableScan) || scan->parallel_aware)
		return SJ_REFUSE_NO_LOOKUP_KEY;
	params = source_params(site->stmt, scan);
	if (bms_overlap(params, site->visit.innermost))
		return sj_is_index_scan(scan) ? sj_attach_table_lookup(site)
									  : SJ_REFUSE_NO_LOOKUP_KEY;
	if (scan->qual == NIL && !site->visit.only_tested)
		return sj_is_index_scan(scan) ? SJ_REFUSE_SUBQUERY_INDEXED
									  : SJ_REFUSE_NO_LOOKUP_KEY;

	match = sj_start_match(site, SJ_LOOKUP_SCAN);
	find_keys(&match);
	if (spec->keys == NIL && spec->witness == NULL)
		return match.keyless;

	spec->input_params =
		bms_join(params, sj_params_in(site->stmt, spec->build_qual));
	keeping = judge_scan(&match);
	if (keeping.verdict != SJ_ACCEPT)
		return keeping.verdict;
	output = sj_output_needed(&match);
	if (!sj_can_split_scan(site->stmt, scan, output) ||
		reads_other_system_column(scan))
		return SJ_REFUSE_SYSTEM_COLUMN;

	sj_choose_columns(
		&match, spec->probes_with_whole_qual ? scan->qual : spec->probe_qual,
		output);
	if (spec->probes_with_whole_qual)
		spec->probe_qual = NIL;
	spec->filter_key = choose_filter_key(&match);
	*site->visit.slot = sj_wrap_in_lookup(site, scan, &keeping, spec);
	sj_split_scan(site->stmt, (CustomScan *) *site->visit.slot);
	return SJ_ACCEPT;
}
