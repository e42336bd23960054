/*
 * steps.c
 *		What each node of a finished plan returns, and what it risks.
 */
#include "postgres.h"

#include "access/htup_details.h"
#include "access/transam.h"
#include "catalog/pg_index.h"
#include "miscadmin.h"
#include "nodes/makefuncs.h"
#include "nodes/nodeFuncs.h"
#include "parser/parsetree.h"
#include "utils/lsyscache.h"
#include "utils/syscache.h"

#include "analyze/effects.h"
#include "analyze/failures.h"
#include "analyze/fallible.h"
#include "attach/plan_exprs.h"
#include "attach/scan_notes.h"
#include "check/steps.h"
#include "compat.h"
#include "plan_tree.h"
#include "spec/filter.h"
#include "spec/join.h"

typedef struct Numbered
{
	SjPrint print;
	int number;
} Numbered;

typedef struct Walk
{
	const PlannedStmt *stmt;
	SjNumbering *numbering;
	SjNumbering *scans; /* how many have had each table and alias */
	List **fixed_values;
	SjTerm **params;
	SjStep **subplans; /* by plan_id, once they have been visited */
} Walk;

/* One node, while it is being described. */
typedef struct Visit
{
	Walk *walk;
	SjStep *step;
	SjNames names;
	List *tests; /* SjSite of each condition so far, risky or not */
} Visit;

static SjStep *visit_plan(Walk *walk, Plan *plan);

SjNumbering *
sj_new_numbering(void)
{
	HASHCTL table = {.keysize = sizeof(SjPrint),
					 .entrysize = sizeof(Numbered),
					 .hcxt = CurrentMemoryContext};

	return hash_create("pg_semijoin prints", 32, &table,
					   HASH_ELEM | HASH_BLOBS | HASH_CONTEXT);
}

static int *
number_of(SjNumbering *numbering, SjPrint print, int if_new)
{
	bool found;
	Numbered *entry = hash_search(numbering, &print, HASH_ENTER, &found);

	if (!found)
		entry->number = if_new;
	return &entry->number;
}

/* Sets of facts are shared, so this makes a new one. */
Bitmapset *
sj_with_fact(SjNumbering *numbering, const Bitmapset *facts, SjPrint fact)
{
	return bms_add_member(
		bms_copy(facts),
		*number_of(numbering, fact, (int) hash_get_num_entries(numbering)));
}

SjPrint
sj_mix_facts(SjPrint print, const Bitmapset *facts)
{
	for (int i = -1; (i = bms_next_member(facts, i)) >= 0;)
		print = sj_mix(print, i);
	return print;
}

static void
add_fact(Visit *visit, Bitmapset **facts, SjPrint fact)
{
	*facts = sj_with_fact(visit->walk->numbering, *facts, fact);
}

/* The term meets the rows that the step has so far. */
static SjSite *
add_site(SjStep *step, SjTerm *term, bool has_effects)
{
	SjSite *site = palloc0(sizeof(SjSite));

	site->term = term;
	site->has_effects = has_effects || term->runs_effects;
	site->facts = step->facts;
	site->later = step->choices;
	if (term->is_risky || site->has_effects)
	{
		step->sites = lappend(step->sites, site);
		step->is_risky = true;
		step->has_effects |= site->has_effects;
	}
	return site;
}

static SjSite *
evaluate(Visit *visit, SjStep *step, Node *expr)
{
	return add_site(step, sj_term_of(&visit->names, expr),
					sj_planned_has_effects(NULL, expr));
}

/* Conditions are tested in the order of their list, until one fails. */
static void
test_in_turn(Visit *visit, List *conditions)
{
	ListCell *lc;

	foreach (lc, conditions)
	{
		SjSite *site = evaluate(visit, visit->step, lfirst(lc));

		add_fact(visit, &visit->step->facts, site->term->exact);
		visit->tests = lappend(visit->tests, site);
	}
}

static void
note_later_conditions(Visit *visit)
{
	SjStep *step = visit->step;

	for (int i = list_length(visit->tests) - 1; i >= 0; i--)
	{
		SjSite *site = list_nth(visit->tests, i);

		site->later = bms_union(site->later, step->conditions);
		add_fact(visit, &step->conditions, site->term->loose);
		step->shape = sj_mix(step->shape, site->term->exact);
	}
}

/* Sorting or hashing by a key calls functions that no expression shows. */
static void
compare_by(SjStep *input, SjTerm *key, Oid opno, Oid type, Oid collation)
{
	SjTerm *term;

	if (!sj_key_can_fail(opno, type, collation))
		return;
	term = sj_new_term(
		sj_mix(T_SortGroupClause, opno >= FirstNormalObjectId ? opno : 0));
	term->is_risky = term->can_fail = true;
	sj_add_argument(term, sj_value_of(key));
	add_site(input, term, false);
}

static void
compare_columns(SjStep *step, int count, const AttrNumber *columns,
				const Oid *operators, const Oid *collations)
{
	ListCell *lc;

	foreach (lc, step->inputs)
	{
		SjStep *input = lfirst(lc);

		for (int i = 0; i < count; i++)
		{
			SjTerm *key = list_nth(input->columns, columns[i] - 1);
			TargetEntry *entry =
				list_nth(input->plan->targetlist, columns[i] - 1);

			compare_by(input, key, operators[i], exprType((Node *) entry->expr),
					   collations[i]);
			step->source =
				sj_mix(sj_mix(step->source, key->exact), operators[i]);
		}
	}
}

#define COMPARE_COLUMNS(type, columns, operators, collations)                  \
	compare_columns(                                                           \
		step, ((type *) step->plan)->numCols, ((type *) step->plan)->columns,  \
		((type *) step->plan)->operators, ((type *) step->plan)->collations)

static void
compare_keys(SjStep *step)
{
	if (IsA(step->plan, Sort) || IsA(step->plan, IncrementalSort))
		COMPARE_COLUMNS(Sort, sortColIdx, sortOperators, collations);
	else if (IsA(step->plan, MergeAppend))
		COMPARE_COLUMNS(MergeAppend, sortColIdx, sortOperators, collations);
	else if (IsA(step->plan, Agg))
		COMPARE_COLUMNS(Agg, grpColIdx, grpOperators, grpCollations);
	else if (IsA(step->plan, Group))
		COMPARE_COLUMNS(Group, grpColIdx, grpOperators, grpCollations);
	else if (IsA(step->plan, Unique))
		COMPARE_COLUMNS(Unique, uniqColIdx, uniqOperators, uniqCollations);
}

/* ---- Subplans ---- */

static bool
returns_one_row_at_most(const Plan *plan)
{
	for (; IsA(plan, Result) || IsA(plan, Material); plan = outerPlan(plan))
		if (outerPlan(plan) == NULL)
			return true;
	if (IsA(plan, Limit))
		return sj_literal_limit(((const Limit *) plan)->limitCount) == 1 &&
			   ((const Limit *) plan)->limitOption != LIMIT_OPTION_WITH_TIES;
	return IsA(plan, Agg) && ((const Agg *) plan)->aggstrategy == AGG_PLAIN &&
		   ((const Agg *) plan)->groupingSets == NIL;
}

/* A second row is an error for a value; so are arrays that do not stack. */
static bool
call_can_fail(const SubPlan *call, const Plan *plan)
{
	switch (call->subLinkType)
	{
		case EXISTS_SUBLINK:
		case ANY_SUBLINK:
		case ALL_SUBLINK:
		case CTE_SUBLINK:
			return false;
		case ARRAY_SUBLINK:
			return type_is_array_domain(call->firstColType);
		default:
			return !returns_one_row_at_most(plan);
	}
}

/* Partitions share a subplan, so it is visited once, for its first call. */
static void
link_call(SjNames *names, SjTerm *term, const SubPlan *call)
{
	Walk *walk = names->link_state;
	SjStep **callee = &walk->subplans[call->plan_id];
	SjPrint kind = sj_mix(call->subLinkType, call->useHashTable);

	term->is_first_call = *callee == NULL;
	if (*callee == NULL)
		*callee = visit_plan(walk, sj_subplan_tree(walk->stmt, call->plan_id));
	(*callee)->callers++;

	term->call = call;
	term->callee = *callee;
	term->exact = sj_mix(sj_mix(term->exact, kind), (*callee)->shape);
	term->loose = sj_mix_facts(sj_mix(term->loose, kind), (*callee)->choices);
	term->can_fail = call_can_fail(call, (*callee)->plan);
	term->is_risky |= term->can_fail || (*callee)->is_risky;
	term->runs_effects |= (*callee)->has_effects;
}

/* ---- Scans, and other nodes that are not joins ---- */

static SjRow *
row_of(SjNames *names, List *targets)
{
	SjRow *row = sj_terms_of(names, targets);
	ListCell *lc;

	foreach (lc, row)
		lfirst(lc) = sj_value_of(lfirst(lc));
	return row;
}

/* Scans of one table under one alias are told apart by counting them. */
static void
name_scan(Visit *visit, Index scanrelid)
{
	RangeTblEntry *entry = rt_fetch(scanrelid, visit->walk->stmt->rtable);
	SjPrint name = sj_mix_text(entry->relid, entry->eref->aliasname);

	visit->names.table =
		sj_mix(name, (*number_of(visit->walk->scans, name, 0))++);
}

/* The plan leaves out the conditions that an index's predicate implies. */
static void
scan_index(Visit *visit, Oid index, ScanDirection direction)
{
	HeapTuple tuple = SearchSysCache1(INDEXRELID, ObjectIdGetDatum(index));

	if (!HeapTupleIsValid(tuple))
		elog(ERROR, "cache lookup failed for index %u", index);
	if (!heap_attisnull(tuple, Anum_pg_index_indpred, NULL))
		add_fact(visit, &visit->step->facts, sj_mix(T_IndexScan, index));
	ReleaseSysCache(tuple);
	visit->step->shape = sj_mix(index, direction);
}

static void
scan_cte(Visit *visit, int plan_id)
{
	SubPlan *call = makeNode(SubPlan);
	SjTerm *term = sj_new_term(T_CteScan);

	call->subLinkType = CTE_SUBLINK;
	call->plan_id = plan_id;
	link_call(&visit->names, term, call);
	add_fact(visit, &visit->step->facts, term->exact);
	visit->step->choices = term->callee->choices;

	if (!IsA(term->callee->plan, ModifyTable))
	{
		SjSite *site = add_site(visit->step, term, false);

		site->facts = site->later = NULL;
		visit->tests = lappend(visit->tests, site);
	}
}

/* A Gather runs the InitPlans of its workers before it starts them. */
static List *
parameters_for_workers(const Plan *plan)
{
	const Bitmapset *ids =
		IsA(plan, Gather)		 ? ((const Gather *) plan)->initParam
		: IsA(plan, GatherMerge) ? ((const GatherMerge *) plan)->initParam
								 : NULL;
	List *params = NIL;

	for (int id = -1; (id = bms_next_member(ids, id)) >= 0;)
	{
		Param *param = makeNode(Param);

		param->paramkind = PARAM_EXEC;
		param->paramid = id;
		params = lappend(params, param);
	}
	return params;
}

/* The plan does not say which conditions a remote join or grouping has. */
static bool
level_can_fail(const PlannedStmt *stmt, const Bitmapset *tables)
{
	const SjScanNote *note =
		sj_scan_note(stmt, Max(bms_next_member(tables, 0), 0));

	return note == NULL ||
		   sj_planned_can_fail(
			   note->root, (Node *) list_make3(note->root->parse->jointree,
											   note->root->parse->havingQual,
											   note->root->processed_tlist));
}

/* A recursion may have no end. */
static bool
may_fail_unseen(const PlannedStmt *stmt, const Plan *plan)
{
	if (sj_scanned_relid(plan) != 0)
		return false;
	if (IsA(plan, ForeignScan))
		return level_can_fail(stmt, ((const ForeignScan *) plan)->fs_relids);
	return IsA(plan, RecursiveUnion) || IsA(plan, CustomScan);
}

/*
 * Index conditions, a function in FROM, a LIMIT's count, RETURNING and the like
 * have rules of their own for when they run.  So they are one site together,
 * which is like no other than that of the same node.  Returns their facts.
 */
static Bitmapset *
evaluate_source(Visit *visit)
{
	SjStep *step = visit->step;
	Plan *plan = step->plan;
	List *exprs = list_make2(sj_special_expressions(visit->walk->stmt, plan),
							 parameters_for_workers(plan));
	SjTerm *source = sj_new_term(nodeTag(plan));
	Bitmapset *facts = NULL;
	SjSite *site;
	ListCell *lc;

	foreach (lc, sj_terms_of(&visit->names, exprs))
	{
		sj_add_argument(source, lfirst(lc));
		add_fact(visit, &facts, ((SjTerm *) lfirst(lc))->exact);
	}
	if (IsA(plan, ForeignScan))
		source->exact = sj_mix_text(
			source->exact, nodeToString(((ForeignScan *) plan)->fdw_private));
	if (may_fail_unseen(visit->walk->stmt, plan))
	{
		source->is_risky = source->can_fail = true;
		foreach (lc, step->inputs)
			source->exact =
				sj_mix(source->exact, ((SjStep *) lfirst(lc))->shape);
	}
	if (IsA(plan, Limit) || IsA(plan, ProjectSet) ||
		(IsA(plan, Result) && facts != NULL))
		add_fact(visit, &step->conditions, source->loose);

	step->source = sj_mix(step->source, source->exact);
	site = add_site(step, source, sj_planned_has_effects(NULL, (Node *) exprs));
	site->facts = NULL;
	add_fact(visit, &site->later, source->loose);
	return facts;
}

static void
visit_scan(Visit *visit)
{
	SjStep *step = visit->step;
	Plan *plan = step->plan;
	Bitmapset *conditions;

	if (sj_scanned_relid(plan) != 0)
		name_scan(visit, sj_scanned_relid(plan));
	if (IsA(plan, IndexScan))
		scan_index(visit, ((IndexScan *) plan)->indexid,
				   ((IndexScan *) plan)->indexorderdir);
	else if (IsA(plan, IndexOnlyScan))
	{
		IndexOnlyScan *scan = (IndexOnlyScan *) plan;

		scan_index(visit, scan->indexid, scan->indexorderdir);
		visit->names.index = row_of(&visit->names, scan->indextlist);
	}
	else if (IsA(plan, CteScan))
		scan_cte(visit, ((CteScan *) plan)->ctePlanId);
	else if (IsA(plan, ForeignScan))
		visit->names.index =
			row_of(&visit->names, ((ForeignScan *) plan)->fdw_scan_tlist);
	else if (IsA(plan, CustomScan))
		visit->names.index =
			row_of(&visit->names, ((CustomScan *) plan)->custom_scan_tlist);

	conditions = evaluate_source(visit);
	step->facts = bms_union(step->facts, conditions);
	add_fact(visit, &step->facts, visit->names.table);
	if (IsA(plan, ForeignScan) || IsA(plan, CustomScan))
		add_fact(visit, &step->facts, step->source);
}

/* Does it return its input's rows, give or take their order? */
static bool
passes_rows_on(const Plan *plan)
{
	return IsA(plan, Sort) || IsA(plan, IncrementalSort) || IsA(plan, Hash) ||
		   IsA(plan, Material) || IsA(plan, Memoize) || IsA(plan, Result) ||
		   IsA(plan, Gather) || IsA(plan, GatherMerge) ||
		   IsA(plan, SubqueryScan);
}

static bool
is_append(const Plan *plan)
{
	return IsA(plan, Append) || IsA(plan, MergeAppend);
}

/* May it return other rows when its input comes in another order? */
static bool
picks_among_rows(const Plan *plan)
{
	return IsA(plan, Limit) || IsA(plan, WindowAgg) ||
		   (IsA(plan, Unique) &&
			((const Unique *) plan)->numCols < list_length(plan->targetlist));
}

static SjRow *
appended_row(List *inputs)
{
	SjRow *row = NIL;
	ListCell *column;
	ListCell *lc;

	foreach (column, ((SjStep *) linitial(inputs))->columns)
	{
		SjTerm *term = sj_value_of(lfirst(column));

		for_each_from (lc, inputs, 1)
		{
			SjTerm *other = list_nth(((SjStep *) lfirst(lc))->columns,
									 foreach_current_index(column));

			term->exact = sj_mix(term->exact, other->exact);
		}
		row = lappend(row, term);
	}
	return row;
}

static void
visit_other(Visit *visit)
{
	SjStep *step = visit->step;
	Plan *plan = step->plan;
	Bitmapset *conditions;
	SjPrint whole;
	ListCell *lc;

	if (IsA(plan, SubqueryScan))
		visit->names.scanned = visit->names.outer;
	else if (is_append(plan) && step->inputs != NIL)
		visit->names.outer = appended_row(step->inputs);
	else if (IsA(plan, ModifyTable))
		visit->names.inner = visit->names.outer;

	compare_keys(step);
	conditions = evaluate_source(visit);
	whole = step->source;
	foreach (lc, step->inputs)
	{
		const SjStep *input = lfirst(lc);

		step->facts = input->facts;
		whole = is_append(plan) ? sj_mix_facts(whole, input->facts)
								: sj_mix(whole, input->shape);
	}

	if (IsA(plan, Result))
		step->facts = bms_union(step->facts, conditions);
	else if (!passes_rows_on(plan))
		step->facts = sj_with_fact(visit->walk->numbering, NULL, whole);
	if (IsA(plan, LockRows))
		add_site(step, sj_new_term(T_LockRows), true);
}

/* ---- Joins ---- */

/* A key is computed for each row of its side, whether it has a match or not. */
static void
join_by_keys(Visit *visit, List *clauses, bool drops_null_keys)
{
	ListCell *lc;

	foreach (lc, clauses)
	{
		OpExpr *clause = lfirst_node(OpExpr, lc);

		for (int side = 0; side < SJ_NUM_SIDES; side++)
		{
			SjStep *input = list_nth(visit->step->inputs, side);
			Node *key = list_nth(clause->args, side);
			SjTerm *term = evaluate(visit, input, key)->term;

			compare_by(input, term, clause->opno, exprType(key),
					   clause->inputcollid);
			if (drops_null_keys)
				add_fact(visit, &input->usable,
						 sj_mix(T_NullTest, term->exact));
		}
	}
}

/* Our join's inputs compute its keys, and its scan tuple has their columns. */
static List *
read_own_join(Visit *visit, CustomScan *join)
{
	SjRow *row = row_of(&visit->names, join->custom_scan_tlist);
	int column = 0;
	ListCell *lc;

	for (int side = 0; side < SJ_NUM_SIDES; side++)
	{
		SjStep *input = list_nth(visit->step->inputs, side);
		int first = column;

		foreach (lc,
				 list_nth(join->custom_private, SJ_PRIVATE_LEFT_COLUMNS + side))
			lfirst(list_nth_cell(row, column++)) =
				list_nth(input->columns, lfirst_int(lc));

		foreach (lc, list_nth(join->custom_private, SJ_PRIVATE_KEYS))
		{
			List *key = lfirst(lc);
			SjTerm *term = list_nth(
				row,
				first + (int) list_nth_oid(key, SJ_KEY_LEFT_COLUMN + side));

			compare_by(input, term, list_nth_oid(key, SJ_KEY_WRITTEN_OPERATOR),
					   list_nth_oid(key, SJ_KEY_LEFT_TYPE + side),
					   list_nth_oid(key, SJ_KEY_COLLATION));
			if (list_nth_oid(key, SJ_KEY_NULLS) == SJ_NULL_MATCHES_NOTHING)
				add_fact(visit, &input->usable,
						 sj_mix(T_NullTest, term->exact));
		}
	}

	visit->names.index = row;
	return list_concat_copy(
		list_nth(join->custom_exprs, SJ_EXPRS_KEYS),
		list_nth(join->custom_exprs, SJ_EXPRS_NULL_AWARE_KEYS));
}

/*
 * Our join fails only on a pair that a semi join of the same inputs would meet
 * in any order; see plan/witness.c.
 */
static void
stop_at_first_match(Visit *visit, Bitmapset *tested)
{
	SjStep *step = visit->step;
	SjPrint any_order = sj_mix_facts(JOIN_SEMI, tested);
	SjPrint its_order = sj_mix(any_order, nodeTag(step->plan));
	ListCell *lc;

	foreach (lc, step->inputs)
		its_order = sj_mix(its_order, ((SjStep *) lfirst(lc))->shape);
	foreach (lc, visit->tests)
	{
		SjSite *site = lfirst(lc);

		site->in_any_order = any_order;
		site->in_its_order =
			sj_is_join_plan(step->plan) ? any_order : its_order;
		if (!sj_is_join_plan(step->plan))
			add_fact(visit, &site->later, its_order);
	}
}

static void
match_rows(Visit *visit, JoinType type, List *keys, List *residual)
{
	SjStep *step = visit->step;
	bool mirrored = type == JOIN_RIGHT || sj_is_right_semi_or_anti(type);
	SjStep *kept = mirrored ? lsecond(step->inputs) : linitial(step->inputs);
	SjStep *other = mirrored ? linitial(step->inputs) : lsecond(step->inputs);
	bool is_semi = type == JOIN_SEMI || sj_is_right_semi(type);
	bool is_anti =
		!is_semi && (type == JOIN_ANTI || sj_is_right_semi_or_anti(type));
	Bitmapset *tested;
	ListCell *lc;

	step->facts = bms_union(kept->facts, other->facts);
	foreach (lc, sj_terms_of(&visit->names, keys))
		add_fact(visit, &step->facts, ((SjTerm *) lfirst(lc))->exact);
	test_in_turn(visit, residual);

	tested = bms_difference(step->facts, kept->facts);
	if (is_semi || is_anti ||
		(IsA(step->plan, NestLoop) && ((Join *) step->plan)->inner_unique))
		stop_at_first_match(visit, tested);

	if (type == JOIN_FULL)
		step->facts = sj_with_fact(visit->walk->numbering, NULL,
								   sj_mix_facts(type, step->facts));
	else if (type != JOIN_INNER && !is_semi)
		step->facts =
			sj_with_fact(visit->walk->numbering, kept->facts,
						 sj_mix_facts(is_anti ? JOIN_ANTI : JOIN_LEFT, tested));
	step->source = sj_mix_facts(type, tested);
}

static void
visit_join(Visit *visit)
{
	Plan *plan = visit->step->plan;
	List *keys = NIL;

	if (sj_is_join_plan(plan))
	{
		CustomScan *join = (CustomScan *) plan;

		keys = read_own_join(visit, join);
		match_rows(visit,
				   sj_plan_flags(join) & SJ_FLAG_ANTI ? JOIN_ANTI : JOIN_SEMI,
				   keys, list_nth(join->custom_exprs, SJ_EXPRS_RESIDUAL));
		return;
	}

	if (IsA(plan, HashJoin))
		keys = ((HashJoin *) plan)->hashclauses;
	else if (IsA(plan, MergeJoin))
		keys = ((MergeJoin *) plan)->mergeclauses;
	join_by_keys(visit, keys,
				 sj_drops_unmatched_inner_rows(((Join *) plan)->jointype));
	match_rows(visit, ((Join *) plan)->jointype, keys,
			   ((Join *) plan)->joinqual);
}

/* ---- Any node ---- */

static void
visit_inputs(Visit *visit)
{
	SjStep *step = visit->step;
	Plan *plan = step->plan;
	ListCell *param;
	ListCell *lc;

	foreach (lc, IsA(plan, BitmapHeapScan) ? NIL : sj_plan_children(plan))
	{
		SjStep *input;

		if (lfirst(lc) == NULL)
			continue;
		input = visit_plan(visit->walk, lfirst(lc));
		step->inputs = lappend(step->inputs, input);
		step->choices = bms_union(step->choices, input->choices);
		if (foreach_current_index(lc) > 0)
		{
			visit->names.inner = input->columns;
			continue;
		}

		visit->names.outer = input->columns;
		foreach (param,
				 IsA(plan, NestLoop) ? ((NestLoop *) plan)->nestParams : NIL)
		{
			const NestLoopParam *passed = lfirst(param);

			visit->names.params[passed->paramno] = sj_value_of(
				sj_term_of(&visit->names, (Node *) passed->paramval));
		}
	}
}

static void
project(Visit *visit)
{
	SjStep *step = visit->step;
	ListCell *lc;

	foreach (lc, step->plan->targetlist)
	{
		Node *expr = (Node *) lfirst_node(TargetEntry, lc)->expr;
		SjTerm *term = IsA(expr, Var)
						   ? sj_term_of(&visit->names, expr)
						   : sj_value_of(evaluate(visit, step, expr)->term);

		step->columns = lappend(step->columns, term);
		step->shape = sj_mix(step->shape, term->exact);
	}

	/* Whether a sum overflows depends on all of its rows, duplicates too. */
	foreach (lc, step->inputs != NIL ? visit->names.aggregates : NIL)
	{
		SjStep *input = linitial(step->inputs);

		add_fact(visit, &add_site(input, lfirst(lc), false)->facts,
				 sj_mix(step->source, input->shape));
	}
}

static SjStep *
visit_plan(Walk *walk, Plan *plan)
{
	SjStep *step = palloc0(sizeof(SjStep));
	Visit visit = {walk,
				   step,
				   {walk->stmt, walk->params, .link_call = link_call,
					.link_state = walk, .fixed_values = walk->fixed_values}};
	ListCell *lc;

	check_stack_depth();
	CHECK_FOR_INTERRUPTS();
	step->plan = plan;
	visit_inputs(&visit);

	if (sj_is_core_join(plan) || sj_is_join_plan(plan))
		visit_join(&visit);
	else if (IsA(plan, ForeignScan) || IsA(plan, CustomScan) ||
			 (sj_scanned_relid(plan) != 0 && !IsA(plan, SubqueryScan)))
		visit_scan(&visit);
	else
		visit_other(&visit);
	test_in_turn(&visit, plan->qual);
	note_later_conditions(&visit);
	project(&visit);

	/* The estimate sizes hash tables, which decides the order of their rows. */
	step->shape = sj_mix_facts(sj_mix(step->shape, step->source), step->facts);
	step->shape = sj_mix(sj_mix(step->shape, nodeTag(plan)),
						 (uint64) Min(plan->plan_rows, 1e18));
	foreach (lc, step->inputs)
	{
		const SjStep *input = lfirst(lc);

		step->shape = sj_mix(step->shape, input->shape);
		step->is_risky |= input->is_risky;
		step->has_effects |= input->has_effects;
	}
	if (picks_among_rows(plan))
		add_fact(&visit, &step->choices, step->shape);
	return step;
}

List *
sj_steps_of(const PlannedStmt *stmt, SjNumbering *numbering,
			List **fixed_values)
{
	Walk walk = {stmt,
				 numbering,
				 sj_new_numbering(),
				 fixed_values,
				 palloc0(list_length(stmt->paramExecTypes) * sizeof(SjTerm *)),
				 palloc0((list_length(stmt->subplans) + 1) * sizeof(SjStep *))};
	List *steps = list_make1(visit_plan(&walk, stmt->planTree));

	for (int id = 1; id <= list_length(stmt->subplans); id++)
	{
		Plan *plan = sj_subplan_tree(stmt, id);

		if (plan != NULL && IsA(plan, ModifyTable))
			steps = lappend(steps, walk.subplans[id] != NULL
									   ? walk.subplans[id]
									   : visit_plan(&walk, plan));
	}
	return steps;
}
