/*
 * create.c
 *		From the chosen path to the plan node; see nodes/join.h.
 */
#include "postgres.h"

#include "nodes/makefuncs.h"
#include "nodes/nodeFuncs.h"
#include "optimizer/plancat.h"
#include "optimizer/tlist.h"
#include "utils/syscache.h"

#include "analyze/build.h"
#include "join/plan/create.h"
#include "join/plan/path_node.h"
#include "join/plan/recheck.h"
#include "join/plan/report.h"
#include "join/plan/errors.h"
#include "join/plan/witness.h"

/* The scan tuple, as it is being put together. */
typedef struct SjLayout
{
	const SjCandidate *join;
	List *offered[SJ_NUM_SIDES];   /* the expressions of the child's row */
	List *positions[SJ_NUM_SIDES]; /* those of them that the node keeps */
	List *displayed;			   /* columns that only EXPLAIN refers to */
	bool for_display;
	List *operands; /* the right values that the node computes */
	List *operand_columns;
	List *fields; /* for EXPLAIN, the expressions of each */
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
 * A Var's varnullingrels can differ between the join's clauses and its target
 * list.  custom_scan_tlist has room for one version, and setrefs.c must find
 * there the one that the target list has.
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

/*
 * Make custom_scan_tlist.  A computed column appears as a NULL of its type, so
 * that setrefs.c replaces no expression of the residual by it.
 */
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
										 : (Expr *) sj_make_null(expr));
		}
	}

	foreach (lc, layout->displayed)
		tlist = add_entry(tlist, lfirst(lc));
	return tlist;
}

static List *
describe_keys(SjLayout *layout, List **clauses)
{
	List *keys = NIL;
	ListCell *lc;

	foreach (lc, layout->join->keys)
	{
		const SjKeyClause *key = lfirst(lc);
		SjJoinKeySpec *spec = palloc(sizeof(SjJoinKeySpec));

		*spec = key->spec;
		for (SjSideId side = SJ_LEFT; side < SJ_NUM_SIDES; side++)
			spec->columns[side] = keep(layout, side, key->exprs[side]);
		keys = lappend(keys, spec);
		*clauses = lappend(*clauses, key->clause);
	}
	return keys;
}

/* The column for a summarised value, which the node computes if need be. */
static int
keep_operand(SjLayout *layout, Expr *operand)
{
	if (child_position(layout, SJ_RIGHT, operand) < 0)
	{
		layout->offered[SJ_RIGHT] =
			lappend(list_copy(layout->offered[SJ_RIGHT]), operand);
		layout->operands = lappend(layout->operands, operand);
		layout->operand_columns = lappend_int(layout->operand_columns,
											  keep(layout, SJ_RIGHT, operand));
	}
	return keep(layout, SJ_RIGHT, operand);
}

static List *
describe_right_fields(SjLayout *layout, List *fields)
{
	List *specs = NIL;
	ListCell *lc;

	foreach (lc, fields)
	{
		const SjFieldClause *field = lfirst(lc);
		SjFieldSpec *spec = palloc(sizeof(SjFieldSpec));

		*spec = field->spec;
		spec->column = keep_operand(layout, linitial(field->exprs));
		spec->second_column = keep_operand(layout, llast(field->exprs));
		specs = lappend(specs, spec);
		layout->fields = lappend(layout->fields, field->exprs);
	}
	return specs;
}

static SjSearchSpec
describe_search(SjLayout *layout, const SjSearchClause *search)
{
	SjFieldSpec *right =
		linitial(describe_right_fields(layout, list_make1(search->right)));
	SjFieldSpec left = search->left->spec;

	/* The left field reads a row of the search's own operands. */
	left.second_column = list_length(search->left->exprs) - 1;
	return (SjSearchSpec){*right, left, search->inclusive};
}

static List *
describe_witnesses(SjLayout *layout)
{
	List *rules = NIL;
	ListCell *lc;

	foreach (lc, layout->join->witnesses)
	{
		const SjWitnessRule *rule = lfirst(lc);
		SjRuleSpec *spec = palloc(sizeof(SjRuleSpec));

		spec->order = describe_right_fields(layout, rule->order);
		spec->distinct = describe_right_fields(layout, rule->distinct);
		rules = lappend(rules, spec);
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

/*
 * For each column of a side, its position in the child's row.  An operand that
 * the node computes gets the child's last column, and is overwritten.
 */
static List *
sources_of(const SjLayout *layout, SjSideId side, int child_columns)
{
	List *sources = list_copy(layout->positions[side]);
	ListCell *lc;

	foreach (lc, sources)
		lfirst_int(lc) = Min(lfirst_int(lc), child_columns - 1);
	return sources;
}

static List *
list_of(void *const *members, int count)
{
	List *list = NIL;

	for (int i = 0; i < count; i++)
		list = lappend(list, members[i]);
	return list;
}

/* Fill in the members that come from the join condition. */
static void
describe_condition(SjLayout *layout, SjJoinSpec *spec, void **exprs)
{
	const SjCandidate *join = layout->join;
	const SjSearchClause *search = join->search;
	int first_null_aware = list_length(join->keys) - join->null_aware_keys;
	List *key_clauses = NIL;

	spec->keys = describe_keys(layout, &key_clauses);
	spec->has_search = search != NULL;
	if (search != NULL)
		spec->search = describe_search(layout, search);
	spec->rules = describe_witnesses(layout);
	spec->operand_columns = layout->operand_columns;

	exprs[SJ_EXPRS_OPERANDS] = use_list(layout, layout->operands);
	exprs[SJ_EXPRS_RESIDUAL] = use_list(layout, join->residual);
	if (search != NULL)
	{
		exprs[SJ_EXPRS_SEARCH_OPERANDS] = use_list(layout, search->left->exprs);
		exprs[SJ_EXPRS_SEARCH_GUARD] = use_list(layout, search->guard);
	}
	spec->compared_columns = list_length(layout->positions[SJ_LEFT]);

	exprs[SJ_EXPRS_KEYS] =
		list_truncate(list_copy(key_clauses), first_null_aware);
	exprs[SJ_EXPRS_NULL_AWARE_KEYS] =
		list_copy_tail(key_clauses, first_null_aware);
	exprs[SJ_EXPRS_FIELDS] = layout->fields;
}

/*
 * Reset a cached plan when EXECUTE on one of these functions is revoked.  The
 * planner records no dependency on a built-in function.
 */
static void
depend_on_privileges(const SjCandidate *join)
{
	PlannerGlobal *glob = join->root->glob;
	ListCell *lc;

	foreach (lc, sj_functions_beyond_stock(join))
	{
		PlanInvalItem *item = makeNode(PlanInvalItem);

		item->cacheId = PROCOID;
		item->hashValue =
			GetSysCacheHashValue1(PROCOID, ObjectIdGetDatum(lfirst_oid(lc)));
		glob->invalItems = lappend(glob->invalItems, item);
	}
}

static void
report_applied(const SjPath *path)
{
	const SjCandidate *join = path->join;
	bool sorts = join->search != NULL;
	const char *detail;

	if (join->feature == SJ_BUILD_LEFT)
		detail = "hashes the left side";
	else if (path->flags & SJ_FLAG_BUILD_LEFT)
		detail = sorts ? "hashes the left side, and sorts its keys' right rows"
					   : "hashes the left side, and summarises its keys";
	else
		detail = sorts ? "sorts the right rows of each key"
					   : "summarises the right side";
	sj_report(join, join->feature, SJ_ACCEPT, "%s", detail);
}

/* The target list that is passed may be empty, and replaced later. */
Plan *
sj_create_plan(PlannerInfo *root, RelOptInfo *rel, CustomPath *custom,
			   List *tlist, List *clauses, List *children)
{
	const SjPath *path = (SjPath *) custom;
	const SjCandidate *join = path->join;
	CustomScan *plan = makeNode(CustomScan);
	SjLayout layout = {.join = join};
	SjJoinSpec spec = {.flags = path->flags};
	void *exprs[SJ_EXPRS_COUNT] = {0};
	int child_columns[SJ_NUM_SIDES];

	for (SjSideId side = SJ_LEFT; side < SJ_NUM_SIDES; side++)
	{
		layout.offered[side] =
			child_exprs(root, list_nth(custom->custom_paths, side),
						list_nth(children, side));
		child_columns[side] = list_length(layout.offered[side]);
	}
	if ((spec.flags & SJ_FLAG_RECHECK_USING) &&
		!sj_recheck_may_read_again(lsecond(children)))
		spec.flags &= ~SJ_FLAG_RECHECK_USING;

	describe_condition(&layout, &spec, exprs);
	plan->scan.plan.qual = use_list(&layout, join->output_quals);
	use_list(&layout, join->target->exprs);

	/* These come last, as they add nothing to the rows that the node keeps. */
	layout.for_display = true;
	exprs[SJ_EXPRS_KEYS] = use_list(&layout, exprs[SJ_EXPRS_KEYS]);
	exprs[SJ_EXPRS_NULL_AWARE_KEYS] =
		use_list(&layout, exprs[SJ_EXPRS_NULL_AWARE_KEYS]);
	exprs[SJ_EXPRS_FIELDS] = use_list(&layout, exprs[SJ_EXPRS_FIELDS]);

	for (SjSideId side = SJ_LEFT; side < SJ_NUM_SIDES; side++)
		spec.sides[side].columns =
			sources_of(&layout, side, child_columns[side]);

	plan->scan.plan.targetlist = tlist;
	plan->flags = custom->flags;
	plan->methods = &sj_scan_methods;
	plan->custom_plans = children;
	plan->custom_scan_tlist = scan_tlist(&layout);
	plan->custom_exprs = list_of(exprs, SJ_EXPRS_COUNT);
	plan->custom_private = sj_encode_join(&spec);

	depend_on_privileges(join);
	sj_context->planning.trusts_key |=
		sj_candidate_is_ordinary(join) &&
		join->rels[SJ_RIGHT]->rtekind == RTE_RELATION;
	report_applied(path);
	return &plan->scan.plan;
}
