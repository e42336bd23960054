/*
 * inputs.c
 *		Estimates of what an input path scans, and of what a key filter saves
 *		it.
 *
 * Where a key filter really goes is decided on the finished plan, by the same
 * rule; see filter/plan/reach.h.
 */
#include "postgres.h"

#include "miscadmin.h"
#include "nodes/nodeFuncs.h"
#include "optimizer/cost.h"
#include "optimizer/optimizer.h"
#include "parser/parsetree.h"
#include "utils/spccache.h"

#include "analyze/shapes.h"
#include "join/plan/inputs.h"
#include "join/plan/path_node.h"

/*
 * By how much a partial path's rows and work are divided.  Core's
 * get_parallel_divisor() is static, and the two must agree.
 */
double
sj_parallel_divisor(const Path *path)
{
	double leader =
		parallel_leader_participation ? 1 - 0.3 * path->parallel_workers : 0;

	return path->parallel_workers == 0
			   ? 1
			   : path->parallel_workers + Max(leader, 0);
}

#define SUBPATH_OF(type)                                                       \
	case T_##type:                                                             \
		return list_make1(((type *) path)->subpath)

static List *
inputs_of(Path *path)
{
	switch (nodeTag(path))
	{
		SUBPATH_OF(AggPath);
		SUBPATH_OF(GatherMergePath);
		SUBPATH_OF(GatherPath);
		SUBPATH_OF(GroupPath);
		SUBPATH_OF(GroupingSetsPath);
		SUBPATH_OF(MaterialPath);
		SUBPATH_OF(ProjectSetPath);
		SUBPATH_OF(ProjectionPath);
		SUBPATH_OF(SortPath);
		SUBPATH_OF(SubqueryScanPath);
		SUBPATH_OF(UniquePath);
		SUBPATH_OF(UpperUniquePath);
		SUBPATH_OF(WindowAggPath);
		case T_AppendPath:
			return ((AppendPath *) path)->subpaths;
		case T_MergeAppendPath:
			return ((MergeAppendPath *) path)->subpaths;
		case T_CustomPath:
			return ((CustomPath *) path)->custom_paths;
		case T_HashPath:
		case T_MergePath:
		case T_NestPath:
			return list_make2(((JoinPath *) path)->outerjoinpath,
							  ((JoinPath *) path)->innerjoinpath);
		default:
			return NIL;
	}
}

/* What the scans under a path must read. */
SjScanSize
sj_scan_size(Path *path)
{
	const RelOptInfo *rel = path->parent;
	double rows = path->rows * sj_parallel_divisor(path);
	List *inputs = inputs_of(path);
	SjScanSize size = {0};
	double share = 1;
	ListCell *lc;

	check_stack_depth();
	CHECK_FOR_INTERRUPTS();
	foreach (lc, inputs)
	{
		SjScanSize input = sj_scan_size(lfirst(lc));

		size.bytes += input.bytes;
		size.rows += input.rows;
		size.sequential += input.sequential;
	}
	if (inputs != NIL)
		return size;

	if (IsA(path, IndexPath))
		share = ((IndexPath *) path)->indexselectivity;
	else if (IsA(path, BitmapHeapPath))
	{
		Cost cost;

		cost_bitmap_tree_node(((BitmapHeapPath *) path)->bitmapqual, &cost,
							  &share);
	}
	else if (path->pathtype == T_SeqScan)
		size.sequential = rel->tuples;
	else
		return (SjScanSize){rows * path->pathtarget->width, rows};

	size.bytes = share * rel->pages * BLCKSZ;
	size.rows = share * rel->tuples;
	return size;
}

/* A skipped row still costs its page, and about one operator for the test. */
static Cost
scan_saving(const Path *path, Selectivity passing)
{
	const RelOptInfo *rel = path->parent;
	double page_cost;
	Cost work;

	get_tablespace_page_costs(rel->reltablespace, NULL, &page_cost);
	work = path->total_cost - path->startup_cost - page_cost * rel->pages;
	return Max(work * (1 - passing) -
				   cpu_operator_cost * rel->tuples / sj_parallel_divisor(path),
			   0);
}

/* The column that a join's clauses equate with this one, or NULL. */
static Expr *
joined_column(const JoinPath *path, Expr *key)
{
	ListCell *lc;

	foreach (lc, path->joinrestrictinfo)
	{
		const RestrictInfo *info = lfirst(lc);

		for (int i = 0; i < 2 && OidIsValid(info->hashjoinoperator); i++)
		{
			List *args = ((OpExpr *) info->clause)->args;

			if (equal(sj_without_relabel(list_nth(args, i)), key))
				return list_nth(args, 1 - i);
		}
	}
	return NULL;
}

/* What the key is in one of a path's inputs, or NULL if it is from another. */
static Expr *
key_in_input(PlannerInfo *root, Path *path, Path *input, Var *key)
{
	const AppendRelInfo *child;
	const TargetEntry *output;

	if (IsA(path, SubqueryScanPath))
	{
		output = get_tle_by_resno(path->parent->subroot->processed_tlist,
								  key->varattno);
		return output != NULL ? output->expr : NULL;
	}
	if (list_member(input->pathtarget->exprs, key))
		return (Expr *) key;
	if (IsA(path, HashPath) || IsA(path, MergePath))
		return joined_column((JoinPath *) path, (Expr *) key);
	if (!IsA(path, AppendPath) ||
		input->parent->reloptkind != RELOPT_OTHER_MEMBER_REL)
		return NULL;

	/* A grandchild may order its columns otherwise, but reads the same way. */
	child = root->append_rel_array[input->parent->relid];
	return list_nth(child->translated_vars,
					Min(key->varattno, list_length(child->translated_vars)) -
						1);
}

/* May a filter on a path's output move down to one of its inputs? */
static bool
filter_enters(const Path *path, const Path *input, SjReach reach)
{
	const JoinPath *join = (const JoinPath *) path;

	if (sj_reach_to_pass(path->pathtype) > reach ||
		IsA(path, GroupingSetsPath) || IsA(path, WindowAggPath))
		return false;
	if (IsA(path, CustomPath))
		return sj_is_join_path(path) &&
			   input == linitial(((const CustomPath *) path)->custom_paths);
	if (IsA(path, HashPath) || IsA(path, MergePath) || IsA(path, NestPath))
		return sj_filter_enters_join(join->jointype,
									 input == join->outerjoinpath, reach);
	return true;
}

/* How much less a path costs if a filter passes only this share of a key. */
Cost
sj_filter_saving(PlannerInfo *root, Path *path, Expr *key,
				 SjFilterEstimate filter)
{
	Var *var = (Var *) sj_without_relabel((Node *) key);
	List *inputs = inputs_of(path);
	Cost inputs_cost = 0;
	Cost saving = 0;
	ListCell *lc;

	check_stack_depth();
	CHECK_FOR_INTERRUPTS();
	if (var == NULL || !IsA(var, Var) || var->varattno <= 0 ||
		path->total_cost >= disable_cost)
		return 0;
	if (path->pathtype == T_SeqScan)
		return var->varno == path->parent->relid
				   ? scan_saving(path, filter.passing)
				   : 0;

	foreach (lc, inputs)
	{
		Path *input = lfirst(lc);

		inputs_cost += input->total_cost;
		if (filter_enters(path, input, filter.reach))
			saving += sj_filter_saving(
				IsA(path, SubqueryScanPath) ? path->parent->subroot : root,
				input, key_in_input(root, path, input, var), filter);
	}

	/* A parallel Append costs less than the sum of its inputs. */
	if (saving == 0 || inputs_cost > path->total_cost)
		return saving == 0 ? 0 : saving * path->total_cost / inputs_cost;
	return saving + (path->total_cost - inputs_cost) * (1 - filter.passing);
}
