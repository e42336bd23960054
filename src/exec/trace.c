/*
 * trace.c
 *		Finding the places in a plan where a key filter may be applied.
 *
 * A filter on an output column of a node may move to an input if that removes
 * no other output rows and changes none.  That holds for a column that is
 * passed through, except from the nullable side of an outer join, and below
 * grouping only for a grouping key.  It does not hold below anything that
 * numbers or counts rows, or that others read too.  Where the filter has to
 * stop, it tests that node's output.
 *
 * The planner allows filters only into a side that is free of volatile
 * functions and security barriers, neither of which shows here.
 */
#include "postgres.h"

#include "catalog/pg_type.h"
#include "miscadmin.h"
#include "nodes/nodeFuncs.h"
#include "utils/lsyscache.h"
#include "utils/rel.h"

#include "exec/node.h"
#include "exec/trace.h"

#define SELECTIVE_QUALS 0.25 /* the share of rows that pass */
#define WIDE_KEY 64

/* What lies between the node that is being looked at and the join. */
typedef struct SjAbove
{
	bool work; /* enough to be worth filtering ordinary rows for */
	bool grouping;
} SjAbove;

static void trace_output(SjTrace *trace, PlanState *node, AttrNumber column,
						 SjAbove above);

/* The user column that an expression just relabels, or NULL. */
Var *
sj_plain_var(Node *expr)
{
	while (IsA(expr, RelabelType))
		expr = (Node *) ((RelabelType *) expr)->arg;
	return IsA(expr, Var) && ((Var *) expr)->varattno > 0 ? (Var *) expr : NULL;
}

static void
add_target(SjTrace *trace, PlanState *node, bool on_table, AttrNumber column,
		   Oid type, SjAbove above)
{
	SjTarget *target = palloc0(sizeof(SjTarget));

	target->filter = trace->filter;
	target->node = node;
	target->on_table = on_table;
	target->column = column;
	target->width = get_typlen(type);
	target->whole_groups = above.grouping;
	trace->targets = lappend(trace->targets, target);
}

static bool
is_deterministic(Oid collation)
{
	return !OidIsValid(collation) || get_collation_isdeterministic(collation);
}

/* Does the filter treat all values alike that this operator calls equal? */
static bool
agrees_with_filter(const SjTrace *trace, Oid opno, Oid collation)
{
	const SjKey *key = trace->filter->key;
	Oid hashes[2];

	if (collation != key->collation &&
		!(is_deterministic(collation) && is_deterministic(key->collation)))
		return false;

	/* Sharing a btree family is not enough: so do "<" and "=". */
	return get_op_hash_functions(opno, &hashes[0], &hashes[1]) &&
		   equality_ops_are_compatible(opno, key->opno);
}

static bool
trace_grouping(SjTrace *trace, PlanState *node, const Var *var, int ncolumns,
			   const AttrNumber *columns, const Oid *operators,
			   const Oid *collations)
{
	if (trace->reach < SJ_REACH_GROUPS)
		return false;

	for (int i = 0; i < ncolumns; i++)
	{
		if (columns[i] == var->varattno &&
			agrees_with_filter(trace, operators[i], collations[i]))
		{
			trace_output(trace, outerPlanState(node), var->varattno,
						 (SjAbove){true, true});
			return true;
		}
	}
	return false;
}

static bool
is_integer_type(Oid type)
{
	return type == INT2OID || type == INT4OID || type == INT8OID;
}

/* The column of the other input that one of the clauses equates with this. */
static Var *
equal_column(const SjTrace *trace, List *clauses, const Var *var)
{
	ListCell *lc;

	foreach (lc, clauses)
	{
		OpExpr *clause = lfirst(lc);
		Var *a;
		Var *b;

		if (!IsA(clause, OpExpr) || list_length(clause->args) != 2)
			continue;

		a = sj_plain_var(linitial(clause->args));
		b = sj_plain_var(lsecond(clause->args));
		if (a == NULL || b == NULL || a->varno == b->varno ||
			(a->varno == var->varno ? a : b)->varattno != var->varattno)
			continue;

		/* The filter can hash only its own type, or integers of any width. */
		if ((a->vartype == b->vartype ||
			 (trace->filter->key->kind == SJ_KIND_INTEGER &&
			  is_integer_type(a->vartype) && is_integer_type(b->vartype))) &&
			agrees_with_filter(trace, clause->opno, clause->inputcollid))
			return a->varno == var->varno ? b : a;
	}
	return NULL;
}

static void
trace_join_input(SjTrace *trace, PlanState *node, const Var *var, SjAbove above)
{
	PlanState *input =
		var->varno == OUTER_VAR ? outerPlanState(node) : innerPlanState(node);

	if (IsA(input, HashState))
	{
		trace->passed = lappend(trace->passed, input);
		input = outerPlanState(input);
	}
	above.work = true;
	trace_output(trace, input, var->varattno, above);
}

/* Does leaving out a row of this input only leave out the rows made from it? */
static bool
is_never_null_extended(JoinType type, bool outer)
{
	if (outer)
		return type == JOIN_INNER || type == JOIN_LEFT || type == JOIN_SEMI ||
			   type == JOIN_ANTI;
	return type == JOIN_INNER || type == JOIN_RIGHT ||
		   sj_is_right_semi_or_anti(type);
}

static bool
trace_join(SjTrace *trace, PlanState *node, const Var *var, List *equalities,
		   SjAbove above)
{
	JoinType type = ((Join *) node->plan)->jointype;
	Var *other;

	if (!is_never_null_extended(type, var->varno == OUTER_VAR) ||
		(var->varno != OUTER_VAR && trace->reach < SJ_REACH_ROWS))
		return false;
	trace_join_input(trace, node, var, above);

	if (trace->reach >= SJ_REACH_ROWS &&
		(type == JOIN_INNER || type == JOIN_SEMI) &&
		(other = equal_column(trace, equalities, var)) != NULL)
		trace_join_input(trace, node, other, above);
	return true;
}

/* Another of our joins filters its own right side, by the left rows it gets. */
static bool
trace_own_join(SjTrace *trace, PlanState *node, const Var *var, SjAbove above)
{
	const SjSide *left;

	if (!sj_is_join_plan(node->plan) || trace->reach < SJ_REACH_ROWS)
		return false;

	left = &((SjNode *) node)->sides[SJ_LEFT];
	if (var->varattno > left->tuple.ncolumns)
		return false;

	above.work = true;
	trace_output(trace, left->child,
				 (AttrNumber) (left->sources[var->varattno - 1] + 1), above);
	return true;
}

static bool
trace_children(SjTrace *trace, PlanState **children, int nchildren,
			   const Var *var, SjAbove above)
{
	for (int i = 0; i < nchildren; i++)
		trace_output(trace, children[i], var->varattno, above);
	return true;
}

/* Some keys take longer to hash than the quals take to discard their rows. */
static bool
quals_should_go_first(const SjTrace *trace, const ScanState *scan,
					  const Var *var)
{
	SjKeyKind kind = trace->filter->key->kind;
	Relation table = scan->ss_currentRelation;

	if (scan->ps.qual == NULL ||
		scan->ps.plan->plan_rows > table->rd_rel->reltuples * SELECTIVE_QUALS)
		return false;
	return kind == SJ_KIND_OTHER ||
		   (kind == SJ_KIND_BYTES &&
			get_attavgwidth(RelationGetRelid(table), var->varattno) > WIDE_KEY);
}

/* Take the filter to the input that a column comes from, if that is allowed. */
static bool
trace_input(SjTrace *trace, PlanState *node, const Var *var, SjAbove above)
{
	Plan *plan = node->plan;

	switch (nodeTag(plan))
	{
		case T_SeqScan:
			if (quals_should_go_first(trace, (ScanState *) node, var))
				return false;
			add_target(trace, node, true, var->varattno, var->vartype, above);
			return true;
		case T_SubqueryScan:
			return trace_children(trace, &((SubqueryScanState *) node)->subplan,
								  1, var, above);
		case T_Append:
			return trace_children(trace, ((AppendState *) node)->appendplans,
								  ((AppendState *) node)->as_nplans, var,
								  above);
		case T_MergeAppend:
			return trace->reach >= SJ_REACH_ROWS &&
				   trace_children(
					   trace, ((MergeAppendState *) node)->mergeplans,
					   ((MergeAppendState *) node)->ms_nplans, var, above);
		case T_Result:
			return outerPlanState(node) != NULL &&
				   trace_children(trace, &outerPlanState(node), 1, var, above);
		case T_Sort:
		case T_IncrementalSort:
		case T_Material:
			above.work = true;
			return trace->reach >= SJ_REACH_ROWS &&
				   trace_children(trace, &outerPlanState(node), 1, var, above);
		case T_Agg:
		{
			Agg *agg = (Agg *) plan;

			return agg->groupingSets == NIL && agg->chain == NIL &&
				   trace_grouping(trace, node, var, agg->numCols,
								  agg->grpColIdx, agg->grpOperators,
								  agg->grpCollations);
		}
		case T_Group:
		{
			Group *group = (Group *) plan;

			return trace_grouping(trace, node, var, group->numCols,
								  group->grpColIdx, group->grpOperators,
								  group->grpCollations);
		}
		case T_Unique:
		{
			Unique *unique = (Unique *) plan;

			return trace_grouping(trace, node, var, unique->numCols,
								  unique->uniqColIdx, unique->uniqOperators,
								  unique->uniqCollations);
		}
		case T_HashJoin:
			return trace_join(trace, node, var,
							  ((HashJoin *) plan)->hashclauses, above);
		case T_MergeJoin:
			return trace->reach >= SJ_REACH_ROWS &&
				   trace_join(trace, node, var,
							  ((MergeJoin *) plan)->mergeclauses, above);
		case T_NestLoop:
			return trace_join(trace, node, var, ((Join *) plan)->joinqual,
							  above);
		case T_CustomScan:
			return trace_own_join(trace, node, var, above);
		default:
			return false;
	}
}

static void
trace_output(SjTrace *trace, PlanState *node, AttrNumber column, SjAbove above)
{
	Node *expr =
		(Node *) list_nth_node(TargetEntry, node->plan->targetlist, column - 1)
			->expr;
	Var *var = sj_plain_var(expr);

	check_stack_depth();
	trace->passed = lappend(trace->passed, node);
	if ((var == NULL || !trace_input(trace, node, var, above)) && above.work)
		add_target(trace, node, false, column, exprType(expr), above);
}

/* Add the places for a filter on one of a node's output columns. */
void
sj_trace(SjTrace *trace, PlanState *node, AttrNumber column)
{
	trace_output(trace, node, column, (SjAbove){false, false});
}
