/*
 * set_operation.c
 *		Rewrites EXCEPT and INTERSECT to anti and semi joins.
 *
 *		SELECT x FROM l EXCEPT SELECT y FROM r
 *
 * becomes
 *
 *		SELECT DISTINCT x FROM (SELECT x FROM l) a
 *		WHERE NOT EXISTS (SELECT FROM (SELECT y FROM r) b
 *						  WHERE a.x IS NOT DISTINCT FROM b.y)
 *
 * with a plain "=" where either column is never NULL.  A chain of them gets one
 * test for each operand, as does EXCEPT (b UNION c).
 */
#include "postgres.h"

#include "catalog/pg_type.h"
#include "miscadmin.h"
#include "nodes/makefuncs.h"
#include "nodes/nodeFuncs.h"
#include "optimizer/optimizer.h"
#include "parser/parse_clause.h"
#include "parser/parse_coerce.h"
#include "parser/parsetree.h"
#include "rewrite/rewriteManip.h"
#include "utils/lsyscache.h"

#include "analyze/build.h"
#include "analyze/effects.h"
#include "analyze/not_null.h"
#include "analyze/row_marks.h"
#include "analyze/tables.h"
#include "rewrite/rewrites.h"

typedef struct SetOperand
{
	int rtindex;
	SjQueryLevel *level;
	bool anti;
	Bitmapset *never_null; /* column numbers */
} SetOperand;

typedef struct SetTests
{
	SjMatch match;
	SetOperationStmt *top;
	List *operands; /* the one whose rows come out, then the tested ones */
} SetTests;

/* Each step must compare as the last does, and not as a narrower type. */
static bool
compares_alike(const SetTests *set, const SetOperationStmt *step)
{
	return equal(step->colTypes, set->top->colTypes) &&
		   equal(step->colCollations, set->top->colCollations);
}

/*
 * List the leaves, if the steps have a shape that we handle: a chain of EXCEPT
 * and INTERSECT down the left, and only UNIONs to the right of an EXCEPT.
 */
static bool
add_operands(SetTests *set, const Node *node, bool right, bool anti)
{
	const SetOperationStmt *step = (const SetOperationStmt *) node;

	check_stack_depth();
	CHECK_FOR_INTERRUPTS();
	if (IsA(node, RangeTblRef))
	{
		SetOperand *operand = palloc0(sizeof(SetOperand));

		operand->rtindex = ((const RangeTblRef *) node)->rtindex;
		operand->level = set->match.level->inputs[operand->rtindex];
		operand->anti = anti;
		set->operands = lappend(set->operands, operand);
		return true;
	}
	return (right ? anti && step->op == SETOP_UNION
				  : step->op != SETOP_UNION && !step->all) &&
		   compares_alike(set, step) &&
		   add_operands(set, step->larg, right, anti) &&
		   add_operands(set, step->rarg, true,
						anti || step->op == SETOP_EXCEPT);
}

/* An operand's output, with the type and collation of the result's column. */
static Node *
make_column(const SetTests *set, const SetOperand *operand, int rtindex,
			int position)
{
	Node *column = (Node *) makeVarFromTargetEntry(
		rtindex, list_nth(operand->level->query->targetList, position));
	Oid collation = list_nth_oid(set->top->colCollations, position);
	CollateExpr *collated;

	column = coerce_to_common_type(
		NULL, column, list_nth_oid(set->top->colTypes, position), "EXCEPT");
	if (exprCollation(column) == collation)
		return column;

	collated = makeNode(CollateExpr);
	collated->arg = (Expr *) column;
	collated->collOid = collation;
	collated->location = -1;
	return (Node *) collated;
}

/* ORDER BY ... USING could bring another equality into the DISTINCT. */
static bool
has_plain_equalities(const SetTests *set)
{
	Query *query = set->match.level->query;
	ListCell *lc;

	foreach (lc, set->top->groupClauses)
		if (!lfirst_node(SortGroupClause, lc)->hashable)
			return false;

	foreach (lc, query->sortClause)
	{
		SortGroupClause *sort = lfirst(lc);
		int column = get_sortgroupclause_tle(sort, query->targetList)->resno;

		if (sort->eqop !=
			list_nth_node(SortGroupClause, set->top->groupClauses, column - 1)
				->eqop)
			return false;
	}
	return set->top->groupClauses != NIL;
}

static SjVerdict
check_set_operation(SetTests *set)
{
	SjQueryLevel *level = set->match.level;
	ListCell *lc;

	if (!add_operands(set, (Node *) set->top, false, false))
		return SJ_REFUSE_MIXED_SET_OPERATION;
	if (list_length(set->top->colTypes) > SJ_MAX_JOIN_CONDITIONS)
		return SJ_REFUSE_TOO_MANY_JOINS;
	if (!has_plain_equalities(set))
		return SJ_REFUSE_UNHASHABLE_TYPE;
	if (sj_level_has_effects(level))
		return SJ_REFUSE_VOLATILE;
	if (sj_pull_up_adds_row_marks(level))
		return SJ_REFUSE_ROW_MARK;

	foreach (lc, set->operands)
	{
		SetOperand *operand = lfirst(lc);

		for (int i = 1; i <= list_length(set->top->colTypes); i++)
			if (sj_output_never_null(operand->level, (AttrNumber) i))
				operand->never_null = bms_add_member(operand->never_null, i);
	}
	return SJ_ACCEPT;
}

static List *
find_set_operations(SjQueryLevel *level)
{
	SetOperationStmt *top = (SetOperationStmt *) level->query->setOperations;
	SetTests *set;

	if (top == NULL || top->op == SETOP_UNION || top->all)
		return NIL;

	set = palloc0(sizeof(SetTests));
	set->top = top;
	set->match.level = level;
	set->match.table = sj_level_table(level);
	set->match.verdict = check_set_operation(set);
	set->match.new_joins = list_length(set->operands) - 1;
	return list_make1(set);
}

/* As the parser would pass it: varchar as text, and a domain as its base. */
static Expr *
as_argument_of(Oid opno, Node *value)
{
	Oid type;
	Oid unused;

	op_input_types(opno, &type, &unused);
	if (get_typtype(type) == TYPTYPE_PSEUDO)
		type = getBaseType(exprType(value));
	return sj_relabel(value, type);
}

static Node *
make_key(const SetTests *set, const SetOperand *right, int position)
{
	const SetOperand *left = linitial(set->operands);
	Oid opno =
		list_nth_node(SortGroupClause, set->top->groupClauses, position)->eqop;
	Node *outer = make_column(set, left, left->rtindex, position);
	Node *key;

	IncrementVarSublevelsUp(outer, 1, 0);
	key = sj_make_comparison(
		opno, as_argument_of(opno, outer),
		as_argument_of(opno, make_column(set, right, 1, position)),
		list_nth_oid(set->top->colCollations, position));
	if (bms_is_member(position + 1, left->never_null) ||
		bms_is_member(position + 1, right->never_null))
		return key;

	NodeSetTag(key, T_DistinctExpr);
	return (Node *) make_notclause((Expr *) key);
}

static Node *
make_test(const SetTests *set, const SetOperand *right)
{
	List *keys = NIL;

	for (int i = 0; i < list_length(set->top->colTypes); i++)
		keys = lappend(keys, make_key(set, right, i));
	return sj_make_exists(
		sj_select_from_subquery(right->level->query, "operand", keys),
		right->anti);
}

/* The result keeps its type modifiers, which a client can see. */
static void
select_from_first(const SetTests *set, Query *query)
{
	const SetOperand *first = linitial(set->operands);
	RangeTblRef *ref = makeNode(RangeTblRef);
	ListCell *lc;

	ref->rtindex = first->rtindex;
	query->jointree->fromlist = list_make1(ref);
	rt_fetch(first->rtindex, query->rtable)->inFromCl = true;

	foreach (lc, query->targetList)
	{
		TargetEntry *output = lfirst(lc);
		Node *column =
			make_column(set, first, first->rtindex, output->resno - 1);
		int32 typmod = exprTypmod((Node *) output->expr);

		output->expr = (Expr *) (exprTypmod(column) == typmod
									 ? column
									 : relabel_to_typmod(column, typmod));
	}
}

static void
apply_set_operation(SjMatch *match, SjNeeds *needs)
{
	SetTests *set = (SetTests *) match;
	Query *query = match->level->query;
	ListCell *lc;

	select_from_first(set, query);
	for_each_from (lc, set->operands, 1)
		sj_add_condition(match->level, make_test(set, lfirst(lc)));

	/* The parser adds the operands in order, so the first keeps its index. */
	for (int i = list_length(set->operands) - 1; i > 0; i--)
		query->rtable = list_delete_nth_cell(
			query->rtable,
			((SetOperand *) list_nth(set->operands, i))->rtindex - 1);

	query->setOperations = NULL;
	query->hasSubLinks = true;
	query->distinctClause = transformDistinctClause(
		make_parsestate(NULL), &query->targetList, query->sortClause, false);
}

const SjRewrite sj_set_operation_rewrite = {
	.feature = SJ_REWRITE_TO_SEMIJOIN,
	.spelling = "EXCEPT or INTERSECT",
	.result = "anti or semi join",
	.handles = SJ_GROUPING_SETS | SJ_FULL_JOIN,
	.find = find_set_operations,
	.apply = apply_set_operation,
};
