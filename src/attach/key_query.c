/*
 * key_query.c
 *		Makes a query that lists keys, out of a condition with a subquery.
 *
 * Each of
 *
 *		d.project IN (SELECT project FROM members WHERE who = 7)
 *		(7, d.project) IN (SELECT who, project FROM members)
 *		7 IN (SELECT who FROM members m WHERE m.project = d.project)
 *		EXISTS (SELECT FROM members m WHERE m.project = d.project AND who = 7)
 *		(SELECT who FROM members m WHERE m.project = d.project) = 7
 *
 * can be true only if d.project equals a row of
 *
 *		SELECT project FROM members WHERE who = 7
 *
 * The subquery's tables keep their policies, and the privileges they ask for.
 */
#include "postgres.h"

#include "access/transam.h"
#include "catalog/pg_class.h"
#include "catalog/pg_proc.h"
#include "catalog/pg_type.h"
#include "miscadmin.h"
#include "nodes/makefuncs.h"
#include "nodes/nodeFuncs.h"
#include "optimizer/clauses.h"
#include "optimizer/optimizer.h"
#include "parser/parsetree.h"
#include "rewrite/rewriteManip.h"
#include "utils/lsyscache.h"

#include "analyze/columns.h"
#include "analyze/effects.h"
#include "analyze/fallible.h"
#include "analyze/search.h"
#include "attach/key_query.h"
#include "compat.h"

/* Does each row of the result come from one row of FROM and WHERE? */
bool
sj_is_plain_select(const Query *query)
{
	return query->commandType == CMD_SELECT && query->setOperations == NULL &&
		   !query->hasAggs && !query->hasWindowFuncs && !query->hasTargetSRFs &&
		   !query->hasDistinctOn && query->groupClause == NIL &&
		   query->groupingSets == NIL && query->havingQual == NULL &&
		   query->rowMarks == NIL;
}

bool
sj_has_limit(const Query *query)
{
	return query->limitCount != NULL || query->limitOffset != NULL;
}

/* Does it refer to a level that is more than so many above its own? */
static bool
reaches_out(Node *node, void *context)
{
	Index depth = *(Index *) context;

	if (node == NULL)
		return false;

	switch (nodeTag(node))
	{
		case T_Var:
			return ((Var *) node)->varlevelsup > depth;
		case T_RangeTblEntry:
			return ((RangeTblEntry *) node)->rtekind == RTE_CTE &&
				   ((RangeTblEntry *) node)->ctelevelsup > depth;
		case T_CurrentOfExpr:
			return true;
		case T_Query:
			depth++;
			return query_tree_walker((Query *) node, reaches_out, &depth,
									 QTW_EXAMINE_RTES_BEFORE);
		case T_Aggref:
			if (((Aggref *) node)->agglevelsup > depth)
				return true;
			break;
		case T_GroupingFunc:
			return ((GroupingFunc *) node)->agglevelsup > depth;
		default:
			break;
	}
	return expression_tree_walker(node, reaches_out, context);
}

static bool
is_local(Node *expr)
{
	return !reaches_out(expr, &(Index){0});
}

static bool
stands_alone(Query *query)
{
	return !query_tree_walker(query, reaches_out, &(Index){0},
							  QTW_EXAMINE_RTES_BEFORE);
}

/* The scalar subquery that must return a row for the condition to be true. */
static SubLink *
needed_value(Node *condition)
{
	List *operands = NIL;
	ListCell *lc;

	condition = sj_without_relabel(condition);
	if (IsA(condition, SubLink))
		return ((SubLink *) condition)->subLinkType == EXPR_SUBLINK
				   ? (SubLink *) condition
				   : NULL;

	if (IsA(condition, OpExpr) && op_strict(((OpExpr *) condition)->opno))
		operands = ((OpExpr *) condition)->args;
	else if (IsA(condition, ScalarArrayOpExpr) &&
			 ((ScalarArrayOpExpr *) condition)->useOr &&
			 op_strict(((ScalarArrayOpExpr *) condition)->opno))
		operands = ((ScalarArrayOpExpr *) condition)->args;
	else if (IsA(condition, NullTest) &&
			 ((NullTest *) condition)->nulltesttype == IS_NOT_NULL)
		operands = list_make1(((NullTest *) condition)->arg);
	else if (is_notclause(condition))
		operands = ((BoolExpr *) condition)->args;

	foreach (lc, operands)
	{
		SubLink *sublink = (SubLink *) sj_without_relabel(lfirst(lc));

		if (IsA(sublink, SubLink) && sublink->subLinkType == EXPR_SUBLINK &&
			contain_vars_of_level(sublink->subselect, 1))
			return sublink;
	}
	return NULL;
}

/* The subquery without a row of which the condition is not true, or NULL. */
SubLink *
sj_key_sublink(Node *condition)
{
	SubLink *sublink = (SubLink *) condition;

	if (IsA(condition, SubLink) && (sublink->subLinkType == EXISTS_SUBLINK ||
									sublink->subLinkType == ANY_SUBLINK))
		return sublink;
	return needed_value(condition);
}

static Query *
select_from(RangeTblEntry *rte)
{
	Query *query = makeNode(Query);
	RangeTblRef *ref = makeNode(RangeTblRef);

	ref->rtindex = 1;
	query->commandType = CMD_SELECT;
	query->rtable = list_make1(rte);
	query->jointree = makeFromExpr(list_make1(ref), NULL);
	return query;
}

static void
add_output(Query *query, Expr *expr)
{
	AttrNumber resno = (AttrNumber) (list_length(query->targetList) + 1);

	query->targetList =
		lappend(query->targetList, makeTargetEntry(expr, resno, "key", false));
}

/* SELECT * FROM (subquery) */
static Query *
select_all_from(Query *subquery)
{
	RangeTblEntry *rte = makeNode(RangeTblEntry);
	Query *query = select_from(rte);
	ListCell *lc;

	rte->rtekind = RTE_SUBQUERY;
	rte->subquery = subquery;
	rte->eref = makeAlias("keys", NIL);
	foreach (lc, subquery->targetList)
	{
		if (lfirst_node(TargetEntry, lc)->resjunk)
			continue;
		rte->eref->colnames = lappend(rte->eref->colnames, makeString("key"));
		add_output(query, (Expr *) makeVarFromTargetEntry(1, lfirst(lc)));
	}
	return query;
}

/* Put the subquery's outputs where the test of its row refers to them. */
static Node *
insert_outputs(Node *node, void *outputs)
{
	if (node == NULL || IsA(node, SubLink))
		return node;
	if (IsA(node, Param) && ((Param *) node)->paramkind == PARAM_SUBLINK)
		return (Node *) get_tle_by_resno(outputs,
										 (AttrNumber) ((Param *) node)->paramid)
			->expr;
	return expression_tree_mutator(node, insert_outputs, outputs);
}

static Node *
value_to_param(Node *node, void *sublink)
{
	Param *param;

	if (node == NULL || (node != sublink && IsA(node, SubLink)))
		return node;
	if (node != sublink)
		return expression_tree_mutator(node, value_to_param, sublink);

	param = makeNode(Param);
	param->paramkind = PARAM_SUBLINK;
	param->paramid = 1;
	param->paramtype = exprType(node);
	return (Node *) param;
}

/* Take out the conditions that no outer join stands above. */
static List *
take_conditions(Node *from)
{
	List *conditions = NIL;
	ListCell *lc;

	check_stack_depth();
	if (IsA(from, FromExpr))
	{
		conditions = sj_conjuncts(((FromExpr *) from)->quals);
		((FromExpr *) from)->quals = NULL;
		foreach (lc, ((FromExpr *) from)->fromlist)
			conditions = list_concat(conditions, take_conditions(lfirst(lc)));
	}
	else if (IsA(from, JoinExpr) && ((JoinExpr *) from)->jointype == JOIN_INNER)
	{
		JoinExpr *join = (JoinExpr *) from;

		conditions = sj_conjuncts(join->quals);
		join->quals = NULL;
		conditions = list_concat(conditions, take_conditions(join->larg));
		conditions = list_concat(conditions, take_conditions(join->rarg));
	}
	return conditions;
}

/*
 * Bring a condition to the form EXISTS (SELECT FROM ... WHERE conditions), or
 * to one that it implies.  Returns the subquery without those conditions.
 */
static Query *
as_exists(Node *condition, List **conditions, bool *exact)
{
	SubLink *sublink = sj_key_sublink(condition);
	Query *query = copyObject(castNode(Query, sublink->subselect));
	Node *test = sublink->subLinkType == EXPR_SUBLINK
					 ? value_to_param(condition, sublink)
					 : sublink->testexpr;

	if (sublink->subLinkType == ANY_SUBLINK &&
		(!sj_is_plain_select(query) || sj_has_limit(query)) &&
		stands_alone(query))
		query = select_all_from(query);
	if (!sj_is_plain_select(query))
		return NULL;

	*exact =
		sublink->subLinkType != EXPR_SUBLINK &&
		(!sj_has_limit(query) || (sublink->subLinkType == EXISTS_SUBLINK &&
								  query->limitOffset == NULL &&
								  sj_literal_limit(query->limitCount) > 0));

	test = copyObject(test);
	IncrementVarSublevelsUp(test, 1, 0);
	*conditions =
		list_concat(take_conditions((Node *) query->jointree),
					sj_conjuncts(insert_outputs(test, query->targetList)));

	query->targetList = query->sortClause = query->distinctClause = NIL;
	query->limitCount = query->limitOffset = NULL;
	query->queryId = 0;
	return query;
}

static SjCorrelation *
as_correlation(Node *condition)
{
	OpExpr *op = (OpExpr *) condition;

	if (!is_opclause(condition) || list_length(op->args) != 2)
		return NULL;

	for (int side = 0; side < 2; side++)
	{
		Var *outer = (Var *) sj_without_relabel(list_nth(op->args, side));
		Expr *inner = list_nth(op->args, 1 - side);
		Oid opno = side == 0 ? op->opno : get_commutator(op->opno);
		SjCorrelation *pair;

		if (!IsA(outer, Var) || outer->varlevelsup != 1 ||
			!is_local((Node *) inner) || !OidIsValid(opno) || !op_strict(opno))
			continue;

		pair = palloc(sizeof(SjCorrelation));
		*pair = (SjCorrelation){outer, opno, op->inputcollid, inner};
		return pair;
	}
	return NULL;
}

/* Write f() as (SELECT f()), which is computed once and not for each row. */
static Node *
compute_once(Node *node, void *unused)
{
	SubLink *sublink;
	Query *query;

	if (IsA(node, List) || IsA(node, BoolExpr) || IsA(node, OpExpr) ||
		IsA(node, RelabelType))
		return expression_tree_mutator(node, compute_once, NULL);
	if (!(IsA(node, FuncExpr) || IsA(node, CoerceViaIO)) ||
		!sj_node_can_fail(node) || checkExprHasSubLink(node) ||
		contain_var_clause(node) || !contain_mutable_functions(node))
		return node;

	query = makeNode(Query);
	query->commandType = CMD_SELECT;
	query->jointree = makeFromExpr(NIL, NULL);
	add_output(query, (Expr *) node);

	sublink = makeNode(SubLink);
	sublink->subLinkType = EXPR_SUBLINK;
	sublink->subselect = (Node *) query;
	sublink->location = -1;
	return (Node *) sublink;
}

static void
finish_query(Query *query, List *filters)
{
	if (filters != NIL)
	{
		filters = (List *) compute_once((Node *) filters, NULL);
		query->jointree->quals = (Node *) make_ands_explicit(filters);
	}
	query->canSetTag = true;
	query->hasSubLinks |=
		checkExprHasSubLink((Node *) list_make2(filters, query->targetList));
}

/* A correlation of another form is left out, which can only add keys. */
bool
sj_make_key_query(Node *condition, SjKeyQuery *result)
{
	List *conditions;
	List *filters = NIL;
	ListCell *lc;

	*result = (SjKeyQuery){0};
	result->query = as_exists(condition, &conditions, &result->exact);
	if (result->query == NULL || !stands_alone(result->query))
		return false;

	foreach (lc, conditions)
	{
		SjCorrelation *pair = as_correlation(lfirst(lc));

		if (pair != NULL)
		{
			result->correlations = lappend(result->correlations, pair);
			add_output(result->query, pair->inner);
		}
		else if (is_local(lfirst(lc)))
			filters = lappend(filters, lfirst(lc));
		else
			result->exact = false;
	}

	/* DISTINCT may drop a value that the comparison tells from its twin. */
	result->exact &=
		castNode(Query, sj_key_sublink(condition)->subselect)->distinctClause ==
		NIL;
	finish_query(result->query, filters);
	return result->correlations != NIL;
}

/* The comparisons of two columns that a row of the subquery needs to count. */
List *
sj_correlated_columns(SubLink *sublink)
{
	List *pairs = NIL;
	List *conditions;
	bool exact;
	ListCell *lc;

	if (!sj_is_plain_select(castNode(Query, sublink->subselect)) ||
		sj_planned_has_effects(NULL, sublink->subselect) ||
		as_exists((Node *) sublink, &conditions, &exact) == NULL || !exact ||
		(sublink->subLinkType == ANY_SUBLINK &&
		 sj_has_limit(castNode(Query, sublink->subselect))))
		return NIL;

	foreach (lc, conditions)
	{
		SjCorrelation *pair = as_correlation(lfirst(lc));

		if (pair == NULL)
			continue;
		pair->inner = (Expr *) sj_without_relabel((Node *) pair->inner);
		if (IsA(pair->inner, Var))
			pairs = lappend(pairs, pair);
	}
	return pairs;
}

/* Does it read a CTE of the level that is so many above its own? */
static bool
names_own_cte(Node *node, void *context)
{
	int depth = *(int *) context;

	if (node == NULL)
		return false;
	if (IsA(node, RangeTblEntry))
		return ((RangeTblEntry *) node)->rtekind == RTE_CTE &&
			   ((RangeTblEntry *) node)->ctelevelsup == depth;
	if (IsA(node, Query))
		return query_tree_walker((Query *) node, names_own_cte,
								 &(int){depth + 1}, QTW_EXAMINE_RTES_BEFORE);
	return expression_tree_walker(node, names_own_cte, context);
}

/* SELECT key FROM its table WHERE the level's conditions on that table alone */
Query *
sj_left_key_query(Query *level, const Var *key)
{
	int rtindex = (int) key->varno;
	RangeTblEntry *rte = copyObject(rt_fetch(rtindex, level->rtable));
	Query *query = select_from(rte);
	List *filters = NIL;
	ListCell *lc;

	if (rte->rtekind == RTE_JOIN || rte->lateral || key->varattno <= 0)
		return NULL;

	foreach (lc, sj_conjuncts(level->jointree->quals))
	{
		if (!checkExprHasSubLink(lfirst(lc)) && is_local(lfirst(lc)) &&
			bms_is_subset(pull_varnos(NULL, lfirst(lc)),
						  bms_make_singleton(rtindex)))
			filters = lappend(filters, copyObject(lfirst(lc)));
	}
	ChangeVarNodes((Node *) list_make2(filters, rte->securityQuals), rtindex, 1,
				   0);

	sj_copy_permissions(rte, level, query);
	add_output(query, (Expr *) makeVar(1, key->varattno, key->vartype,
									   key->vartypmod, key->varcollid, 0));
	query->hasSubLinks = true;
	finish_query(query, filters);
	return stands_alone(query) && !names_own_cte((Node *) query, &(int){-1})
			   ? query
			   : NULL;
}

static bool
is_user_function(Oid function, void *unused)
{
	return function >= FirstNormalObjectId;
}

static bool
can_fail(Node *node, const Node *parent)
{
	if (IsA(node, RangeTblEntry))
		return false;

	/* Without the correlation it stays a full join, which not all can plan. */
	if (IsA(node, JoinExpr))
		return ((JoinExpr *) node)->jointype == JOIN_FULL;
	if (IsA(node, Query))
	{
		Query *query = (Query *) node;

		return sj_has_limit(query) || query->setOperations != NULL ||
			   sj_sorting_can_fail(query->sortClause, query->targetList) ||
			   sj_sorting_can_fail(query->groupClause, query->targetList) ||
			   sj_sorting_can_fail(query->distinctClause, query->targetList);
	}
	return sj_node_can_fail(node);
}

/* Is there a column of any level in it, or something that stands for one? */
static bool
reads_row(Node *node, void *unused)
{
	if (node == NULL)
		return false;
	if (IsA(node, Query))
		return query_tree_walker((Query *) node, reads_row, NULL, 0);
	return IsA(node, Var) || IsA(node, CaseTestExpr) ||
		   IsA(node, CoerceToDomainValue) ||
		   (IsA(node, Param) && ((Param *) node)->paramkind == PARAM_SUBLINK) ||
		   expression_tree_walker(node, reads_row, NULL);
}

/*
 * An error can be caught, but neither the time nor the messages of a user's
 * function can be taken back.  So it may not meet rows that stock spares it.
 */
static bool
calls_user_code_on_rows(Node *node, const Node *parent)
{
	return check_functions_in_node(node, is_user_function, NULL) &&
		   sj_node_can_fail(node) && reads_row(node, NULL);
}

static bool
needs_leader(Node *node, const Node *parent)
{
	RangeTblEntry *rte = (RangeTblEntry *) node;

	return IsA(node, RangeTblEntry) &&
		   (rte->rtekind == RTE_NAMEDTUPLESTORE ||
			(rte->rtekind == RTE_RELATION &&
			 get_rel_persistence(rte->relid) == RELPERSISTENCE_TEMP));
}

int
sj_add_exec_param(PlannedStmt *stmt, Oid type)
{
	stmt->paramExecTypes = lappend_oid(list_copy(stmt->paramExecTypes), type);
	return list_length(stmt->paramExecTypes) - 1;
}

/*
 * May the query run beside the statement's own subquery?  All that take their
 * keys from it share a parameter, which is assigned here if it is -1.
 */
SjVerdict
sj_make_key_source(PlannedStmt *stmt, Query *query, bool in_worker, int *param,
				   SjKeySource *source)
{
	if (!sj_planned_is_repeatable(NULL, (Node *) query))
		return SJ_REFUSE_VOLATILE;
	if (in_worker && (max_parallel_hazard(query) != PROPARALLEL_SAFE ||
					  sj_search(NULL, NULL, (Node *) query, needs_leader)))
		return SJ_REFUSE_KEYS_NOT_SEPARABLE;

	*source = (SjKeySource){SJ_KEYS_QUERY, (Node *) query};
	source->may_fail = sj_search(NULL, NULL, (Node *) query, can_fail);
	if (source->may_fail &&
		sj_search(NULL, NULL, (Node *) query, calls_user_code_on_rows))
		return SJ_REFUSE_MAY_RAISE_ERROR;

	if (*param < 0)
		*param = sj_add_exec_param(stmt, INTERNALOID);
	source->id = *param;
	return SJ_ACCEPT;
}
