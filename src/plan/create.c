/*
 * create.c
 *		From the chosen path to the plan node; see spec/join.h.
 */
#include "postgres.h"

#include "nodes/makefuncs.h"
#include "nodes/nodeFuncs.h"
#include "optimizer/plancat.h"
#include "optimizer/tlist.h"

#include "plan/create.h"
#include "plan/path.h"
#include "plan/report.h"
#include "plan/witness.h"

/* The scan tuple, as it is being put together. */
typedef struct SjLayout
{
	const SjCandidate *join;
	List *offered[SJ_NUM_SIDES];   /* the expressions of the child's row */
	List *positions[SJ_NUM_SIDES]; /* those of them that the node keeps */
	List *displayed;			   /* columns that only EXPLAIN refers to */
	bool for_display;
} SjLayout;

/* Where a side's child has an expression, or -1. */
static int
child_position(const SjLayout *layout, SjSideId side, Expr *expr)
{
	ListCell *lc;

	if (sj_is_column(expr))
		return sj_column_position(layout->offered[side], expr);

	foreach (lc, layout->offered[side])
	{
		if (equal(lfirst(lc), expr))
			return foreach_current_index(lc);
	}
	return -1;
}

/* Keep an expression of a side's child, and return its column in the node. */
static int
keep(SjLayout *layout, SjSideId side, Expr *expr)
{
	int position = child_position(layout, side, expr);
	int column = 0;

	if (position < 0)
		elog(ERROR, "semi join input lacks an expression");

	layout->positions[side] =
		list_append_unique_int(layout->positions[side], position);
	while (list_nth_int(layout->positions[side], column) != position)
		column++;
	return column;
}

/*
 * A column is marked with the outer joins that can null it, so it can differ
 * between the join's clauses and its output.  The scan tuple has room for one
 * version, and it must be the one that the plan above expects.
 */
static Expr *
output_version(const SjLayout *layout, Expr *column)
{
	List *outputs = layout->join->target->exprs;
	int position = sj_column_position(outputs, column);

	return sj_identity_column(layout->join->root,
							  position >= 0 ? list_nth(outputs, position)
											: column);
}

/* Copy an expression, making sure that the scan tuple has its columns. */
static Node *
use_columns(Node *node, void *context)
{
	SjLayout *layout = context;

	if (node == NULL)
		return NULL;

	for (SjSideId side = SJ_LEFT;
		 side < SJ_NUM_SIDES && sj_is_column((Expr *) node); side++)
	{
		int position = child_position(layout, side, (Expr *) node);
		Expr *column;

		if (position < 0)
			continue;

		column =
			output_version(layout, list_nth(layout->offered[side], position));
		if (!layout->for_display)
			keep(layout, side, (Expr *) node);
		else if (!list_member_int(layout->positions[side], position))
			layout->displayed = list_append_unique(layout->displayed, column);
		return copyObject((Node *) column);
	}
	return expression_tree_mutator(node, use_columns, context);
}

static List *
use_list(SjLayout *layout, List *exprs)
{
	return (List *) use_columns((Node *) exprs, layout);
}

static List *
add_entry(List *tlist, Expr *expr)
{
	return lappend(tlist, makeTargetEntry(copyObject(expr),
										  (AttrNumber) (list_length(tlist) + 1),
										  NULL, false));
}

/* Only the type of a computed column matters, and nothing may match it. */
static List *
scan_tlist(const SjLayout *layout)
{
	List *tlist = NIL;
	ListCell *lc;

	for (SjSideId side = SJ_LEFT; side < SJ_NUM_SIDES; side++)
	{
		foreach (lc, layout->positions[side])
		{
			Node *expr = list_nth(layout->offered[side], lfirst_int(lc));

			tlist = add_entry(tlist, sj_is_column((Expr *) expr)
										 ? output_version(layout, (Expr *) expr)
										 : (Expr *) makeNullConst(
											   exprType(expr), exprTypmod(expr),
											   exprCollation(expr)));
		}
	}

	foreach (lc, layout->displayed)
		tlist = add_entry(tlist, lfirst(lc));
	return tlist;
}

static List *
encode_keys(SjLayout *layout, List **clauses)
{
	List *keys = NIL;
	ListCell *lc;

	foreach (lc, layout->join->keys)
	{
		const SjKeyClause *key = lfirst(lc);
		int left = keep(layout, SJ_LEFT, key->exprs[SJ_LEFT]);
		int right = keep(layout, SJ_RIGHT, key->exprs[SJ_RIGHT]);

		keys = lappend(
			keys,
			list_concat(list_make4_oid(key->opno, key->collation, left, right),
						list_make4_oid(key->nulls, key->written_opno,
									   key->types[SJ_LEFT],
									   key->types[SJ_RIGHT])));
		*clauses = lappend(*clauses, key->clause);
	}
	return keys;
}

static List *
encode_witnesses(SjLayout *layout, List **exprs)
{
	List *rules = NIL;
	ListCell *lc;

	foreach (lc, layout->join->witnesses)
	{
		const SjWitnessRule *rule = lfirst(lc);
		List *encoded = list_make1(makeInteger(rule->kind));

		for (int i = 0; i < list_length(rule->fields); i++)
		{
			const SjWitnessField *field = list_nth(rule->fields, i);
			int column = keep(layout, SJ_RIGHT, field->expr);

			encoded = lappend(
				encoded, list_make4_oid(column, field->sort_operator,
										field->collation, field->greatest));
			*exprs = lappend(*exprs, field->expr);
		}
		rules = lappend(rules, encoded);
	}
	return rules;
}

/*
 * The expressions of a child's row.  The node picks out the columns it needs,
 * so a Seq Scan that only passes up columns is spared its projection.
 */
static List *
child_exprs(PlannerInfo *root, const Path *path, Plan *child)
{
	List *exprs = path->pathtarget->exprs;
	List *tlist;

	if (!IsA(child, SeqScan) ||
		(tlist = build_physical_tlist(root, path->parent)) == NIL ||
		list_difference(exprs, get_tlist_exprs(tlist, true)) != NIL)
		return exprs;

	child->targetlist = tlist;
	return get_tlist_exprs(tlist, true);
}

/* A column that the node computes has any of the child's as its source. */
static List *
left_sources(const SjLayout *layout, int child_columns)
{
	List *sources = list_copy(layout->positions[SJ_LEFT]);
	ListCell *lc;

	foreach (lc, sources)
		lfirst_int(lc) = Min(lfirst_int(lc), child_columns - 1);
	return sources;
}

/* The target list that is passed may be empty, and replaced later. */
Plan *
sj_create_plan(PlannerInfo *root, RelOptInfo *rel, CustomPath *custom,
			   List *tlist, List *clauses, List *children)
{
	const SjPath *path = (SjPath *) custom;
	const SjCandidate *join = path->join;
	int strict_keys = list_length(join->keys) - join->null_aware_keys;
	CustomScan *plan = makeNode(CustomScan);
	SjLayout layout = {.join = join};
	List *key_clauses = NIL;
	List *fields = NIL;
	List *left_keys = NIL;
	List *keys;
	List *witnesses;
	List *residual;
	int child_columns;
	int compared;

	for (SjSideId side = SJ_LEFT; side < SJ_NUM_SIDES; side++)
		layout.offered[side] =
			child_exprs(root, list_nth(custom->custom_paths, side),
						list_nth(children, side));

	child_columns = list_length(layout.offered[SJ_LEFT]);
	if (path->flags & SJ_FLAG_LEFT_KEY_MAY_FAIL)
		left_keys = sj_candidate_key_exprs(join, SJ_LEFT);
	layout.offered[SJ_LEFT] =
		list_concat_copy(layout.offered[SJ_LEFT], left_keys);

	keys = encode_keys(&layout, &key_clauses);
	left_keys = use_list(&layout, left_keys);
	witnesses = encode_witnesses(&layout, &fields);
	residual = use_list(&layout, join->residual);
	compared = list_length(layout.positions[SJ_LEFT]);
	plan->scan.plan.qual = use_list(&layout, join->output_quals);
	use_list(&layout, join->target->exprs);

	layout.for_display = true;
	key_clauses = use_list(&layout, key_clauses);
	fields = use_list(&layout, fields);

	plan->scan.plan.targetlist = tlist;
	plan->flags = custom->flags;
	plan->methods = &sj_scan_methods;
	plan->custom_plans = children;
	plan->custom_scan_tlist = scan_tlist(&layout);
	plan->custom_exprs = list_make5(
		list_truncate(list_copy(key_clauses), strict_keys),
		list_copy_tail(key_clauses, strict_keys), residual, fields, left_keys);
	plan->custom_private = list_make4(
		makeInteger(path->flags), left_sources(&layout, child_columns),
		layout.positions[SJ_RIGHT], makeInteger(compared));
	plan->custom_private =
		list_concat(plan->custom_private, list_make3(keys, witnesses, NIL));

	sj_report(join, join->feature, SJ_ACCEPT, "%s",
			  join->feature == SJ_BUILD_LEFT ? "hashes the left side"
			  : path->flags & SJ_FLAG_BUILD_LEFT
				  ? "hashes the left side, and summarises its keys"
				  : "summarises the right side");
	return &plan->scan.plan;
}
