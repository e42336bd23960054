/*
 * match.c
 *		Making a lookup of a scan's quals and output.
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
 * the key only if it can neither fail nor leak.  Where rows are hidden, it also
 * stays behind a qual that can fail: whether that error came would otherwise
 * tell whether a hidden row passes it.
 */
#include "postgres.h"

#include "nodes/nodeFuncs.h"
#include "optimizer/clauses.h"

#include "analyze/policies.h"
#include "common/compat.h"
#include "lookup/plan/clauses.h"
#include "lookup/plan/match.h"
#include "plantree/exprs.h"
#include "plantree/hazards.h"
#include "plantree/hidden_rows.h"
#include "plantree/params.h"
#include "plantree/scan_notes.h"
#include "plantree/walk.h"

/*
 * Given "a = $1", the planner turns the policy "a = b" into "b = $1", which
 * only a probe can test.  Partitions all have their parent's policies.
 */
static bool
policy_varies(const SjLookupSite *site)
{
	Plan *scan = site->visit.plan;
	const SjScanNote *note;
	ListCell *lc;

	if (sj_scanned_relid(scan) == 0)
		scan = linitial(sj_plan_children(scan));
	note = sj_scan_note(site->stmt, sj_scanned_relid(scan));
	if (note == NULL)
		return true;

	foreach (lc,
			 sj_clauses_below_level(note->rel, note->root->qual_security_level))
	{
		if (!contain_subplans(lfirst(lc)) &&
			bms_overlap(sj_params_in(site->stmt, lfirst(lc)),
						site->visit.varying))
			return true;
	}
	return false;
}

SjScanMatch
sj_start_match(const SjLookupSite *site, SjLookupKind kind)
{
	Plan *scan = site->visit.plan;
	bool hidden = sj_plan_sees_hidden_rows(site->stmt, scan);

	return (SjScanMatch){
		.site = site,
		.stmt = site->stmt,
		.scan = scan,
		.tlist = scan->targetlist,
		.hidden = hidden,
		.spec = {.kind = kind,
				 .keeps_hidden_rows = hidden && policy_varies(site),
				 .copies_matter = !site->visit.only_tested,
				 .handed_param = -1,
				 .filter_key = -1},
		.keyless = SJ_REFUSE_NO_LOOKUP_KEY};
}

/* Replace each Var by the expression that a target list has for it. */
Node *
sj_expand_vars(Node *node, List *tlist)
{
	if (node != NULL && IsA(node, Var))
		return (Node *) list_nth_node(TargetEntry, tlist,
									  ((Var *) node)->varattno - 1)
			->expr;
	return expression_tree_mutator(node, sj_expand_vars, tlist);
}

bool
sj_varies(const SjScanMatch *match, Node *expr)
{
	return bms_overlap(sj_params_in(match->stmt, expr),
					   match->site->visit.varying);
}

bool
sj_reads_row(Node *expr)
{
	return sj_columns_in(expr, SJ_ANY_VARNO) != NULL;
}

/* Does one operand read only the row, and the other only changing Params? */
bool
sj_find_row_side(const SjScanMatch *match, const OpExpr *comparison,
				 SjSideId *row_side)
{
	Node *row;
	Node *outer;

	*row_side = sj_reads_row(linitial(comparison->args)) ? SJ_LEFT : SJ_RIGHT;
	row = list_nth(comparison->args, *row_side);
	outer = list_nth(comparison->args, sj_other_side(*row_side));
	return sj_reads_row(row) && !sj_varies(match, row) &&
		   !sj_reads_row(outer) && sj_varies(match, outer);
}

void
sj_add_key(SjScanMatch *match, const OpExpr *comparison, SjNullPolicy nulls,
		   bool may_meet_all_rows)
{
	SjLookupKey *key;
	SjSideId row_side;

	if (comparison == NULL || !sj_find_row_side(match, comparison, &row_side) ||
		list_length(match->spec.keys) == SJ_MAX_LOOKUP_KEYS)
		return;
	key = sj_make_lookup_key(comparison, comparison->opno, row_side, nulls);
	if (key == NULL)
		return;

	if (match->keeps_order || (match->hidden && key->may_leak) ||
		!(may_meet_all_rows ||
		  sj_key_may_go_first(match->site, key, comparison, match->hidden)))
		match->keyless = SJ_REFUSE_UNSAFE_LOOKUP_KEY;
	else
		match->spec.keys = lappend(match->spec.keys, key);
}

/*
 * Call for each qual in turn.  It is "reached" if stock tests it on every row
 * that the build does.  Returns whether it has become a key.
 */
bool
sj_add_qual(SjScanMatch *match, Node *qual, bool reached, bool harmless)
{
	SjLookupSpec *spec = &match->spec;
	int nkeys = list_length(spec->keys);

	if (sj_needs_plan_state(qual))
		spec->probes_with_whole_qual = true;
	else if (sj_varies(match, qual))
	{
		SjNullPolicy nulls;
		const OpExpr *comparison = sj_comparison_in((Expr *) qual, &nulls);

		sj_add_key(match, comparison, nulls, reached || harmless);
	}
	else if (!match->keeps_order &&
			 (reached || sj_is_cheap_and_harmless(match->stmt, qual)))
	{
		spec->build_qual = lappend(spec->build_qual, qual);
		return false;
	}
	else
		spec->keeps_hidden_rows = match->hidden;
	spec->probe_qual = lappend(spec->probe_qual, qual);

	/* The first run has tested a fixed qual, unless an index found no row. */
	if (match->hidden && sj_expr_can_fail(match->stmt, qual))
		match->keeps_order |=
			spec->kind == SJ_LOOKUP_TABLE || sj_varies(match, qual);
	return list_length(spec->keys) > nkeys;
}

/* The target entries whose columns must be kept.  A plain one may go unread. */
List *
sj_output_needed(const SjScanMatch *match)
{
	const SjVisit *parent = match->site->visit.parent;
	Bitmapset *read = NULL;
	List *needed = NIL;
	ListCell *lc;

	if (match->spec.output_is_unused)
		return NIL;
	if (parent == NULL || !sj_columns_read(parent->plan, match->scan, &read))
		return match->tlist;

	foreach (lc, match->tlist)
	{
		TargetEntry *target = lfirst(lc);

		if (!IsA(target->expr, Var) || ((Var *) target->expr)->varattno <= 0 ||
			bms_is_member(SJ_COLUMN_BIT(target->resno), read))
			needed = lappend(needed, target);
	}
	return needed;
}

/* Keep the columns of these expressions. */
void
sj_choose_columns(SjScanMatch *match, List *tested, List *output)
{
	SjLookupSpec *spec = &match->spec;
	Bitmapset *columns = sj_columns_in(tested, SJ_ANY_VARNO);
	Bitmapset *others =
		bms_del_members(sj_columns_in(output, SJ_ANY_VARNO), columns);

	if (spec->witness == NULL)
		columns = bms_join(columns, others);
	else
		spec->payload = sj_column_numbers(
			bms_del_member(others, SJ_COLUMN_BIT(spec->witness->varattno)),
			NULL);
	spec->columns = sj_column_numbers(columns, spec->witness);
}
