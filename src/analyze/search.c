/*
 * search.c
 *		Searches everything that evaluating a node may run.
 *
 * The server's walkers stop short of that.  They do not see default arguments,
 * domain constraints, CTEs of enclosing levels, or what is inside a planned
 * subquery.  Nor do they see the body of an SQL function, which the planner
 * declines to inline if it is more volatile than its label.
 *
 * A body is read only where the planner has read it already.  Elsewhere it may
 * never be called, and need not even parse.
 */
#include "postgres.h"

#include "access/htup_details.h"
#include "access/transam.h"
#include "catalog/pg_language.h"
#include "catalog/pg_proc.h"
#include "executor/functions.h"
#include "miscadmin.h"
#include "nodes/makefuncs.h"
#include "nodes/nodeFuncs.h"
#include "optimizer/optimizer.h"
#include "tcop/tcopprot.h"
#include "utils/acl.h"
#include "utils/builtins.h"
#include "utils/lsyscache.h"
#include "utils/syscache.h"
#include "utils/typcache.h"

#include "compat.h"
#include "analyze/search.h"

typedef struct Search
{
	SjNodeTest test;
	SjQueryLevel *level;
	PlannerInfo *root;
	const Node *parent;
	bool planned; /* the planner has simplified what is being searched */
	bool in_body;
	List *seen;			  /* CTEs and PlannerInfos */
	List *seen_functions; /* OIDs of SQL functions */
} Search;

static bool search_node(Node *node, Search *search);

static bool
first_visit(Search *search, void *item)
{
	if (list_member_ptr(search->seen, item))
		return false;
	search->seen = lappend(search->seen, item);
	return true;
}

/* A CTE that writes runs to its end, however much of it is read. */
static bool
search_ctes_named(const Query *query, const char *name, Search *search)
{
	ListCell *lc;

	foreach (lc, query->cteList)
	{
		CommonTableExpr *cte = lfirst(lc);

		if (strcmp(cte->ctename, name) == 0 &&
			castNode(Query, cte->ctequery)->commandType == CMD_SELECT &&
			first_visit(search, cte) && search_node(cte->ctequery, search))
			return true;
	}
	return false;
}

static bool
search_enclosing_ctes(const char *name, Search *search)
{
	for (SjQueryLevel *up = search->level; up != NULL; up = up->parent)
		if (search_ctes_named(up->query, name, search))
			return true;
	for (PlannerInfo *up = search->root; up != NULL; up = up->parent_root)
		if (search_ctes_named(up->parse, name, search))
			return true;
	return false;
}

/* The subquery that computes a parameter when it is first read, or NULL. */
SubPlan *
sj_initplan_of(PlannerInfo *root, const Param *param)
{
	ListCell *lc;

	if (param->paramkind != PARAM_EXEC)
		return NULL;
	for (; root != NULL; root = root->parent_root)
		foreach (lc, root->init_plans)
			if (list_member_int(lfirst_node(SubPlan, lc)->setParam,
								param->paramid))
				return lfirst(lc);
	return NULL;
}

static bool
search_root(PlannerInfo *root, Search *search)
{
	PlannerInfo *outer = search->root;
	bool found;

	if (root == NULL || !first_visit(search, root))
		return false;

	search->root = root;
	found = search_node((Node *) root->parse, search);
	for (int i = 1; i < root->simple_rel_array_size && !found; i++)
		found = root->simple_rel_array[i] != NULL &&
				search_root(root->simple_rel_array[i]->subroot, search);
	search->root = outer;
	return found;
}

/*
 * The planner moves a subquery's conditions out of baserestrictinfo and into a
 * copy of the subquery, which only its subroot has.  It keeps equalities in
 * equivalence classes.
 */
static bool
search_relation(RelOptInfo *rel, Search *search)
{
	PlannerInfo *root = search->root;
	ListCell *lc;

	Assert(IS_SIMPLE_REL(rel));
	if (search_node((Node *) root->simple_rte_array[rel->relid], search) ||
		search_root(rel->subroot, search) ||
		search_node((Node *) rel->baserestrictinfo, search) ||
		search_node((Node *) rel->joininfo, search) ||
		search_node((Node *) rel->reltarget->exprs, search))
		return true;

	for (int i = -1; (i = bms_next_member(rel->eclass_indexes, i)) >= 0;)
	{
		EquivalenceClass *class = list_nth(root->eq_classes, i);

		foreach (lc, class->ec_sources)
			if (search_node(lfirst(lc), search))
				return true;
	}
	return false;
}

static bool
search_domain(Oid domain, Search *search)
{
	DomainConstraintRef *ref = palloc(sizeof(DomainConstraintRef));
	ListCell *lc;

	InitDomainConstraintRef(domain, ref, CurrentMemoryContext, false);
	foreach (lc, ref->constraints)
	{
		DomainConstraintState *constraint = lfirst(lc);

		if (search_node((Node *) constraint->check_expr, search))
			return true;
	}
	return false;
}

/* Will the planner read the function's body, to see if it can be inlined? */
static bool
may_be_inlined(HeapTuple tuple)
{
	Form_pg_proc function = (Form_pg_proc) GETSTRUCT(tuple);

	return function->prolang == SQLlanguageId && !function->prosecdef &&
		   function->provolatile != PROVOLATILE_VOLATILE &&
		   !function->proretset && function->prorettype != RECORDOID &&
		   heap_attisnull(tuple, Anum_pg_proc_proconfig, NULL) &&
		   sj_function_aclcheck(function->oid, GetUserId()) == ACLCHECK_OK;
}

/* The analyzed body of an SQL function, if that is one statement. */
static Query *
parse_body(HeapTuple tuple, FuncExpr *call)
{
	bool isnull;
	Datum stored =
		SysCacheGetAttr(PROCOID, tuple, Anum_pg_proc_prosqlbody, &isnull);
	ParseState *pstate;
	List *statements;

	if (!isnull)
	{
		Node *body = stringToNode(TextDatumGetCString(stored));

		statements =
			IsA(body, List) ? linitial((List *) body) : list_make1(body);
		return list_length(statements) == 1 ? linitial(statements) : NULL;
	}

	pstate = make_parsestate(NULL);
	pstate->p_sourcetext = TextDatumGetCString(
		SysCacheGetAttr(PROCOID, tuple, Anum_pg_proc_prosrc, &isnull));
	statements = pg_parse_query(pstate->p_sourcetext);
	if (list_length(statements) != 1)
		return NULL;

	sql_fn_parser_setup(pstate, prepare_sql_fn_parse_info(tuple, (Node *) call,
														  call->inputcollid));
	return transformTopLevelStmt(pstate, linitial(statements));
}

/* The planner records no dependency on what an unused body calls. */
static bool
search_body(HeapTuple tuple, FuncExpr *call, Search *search)
{
	Query *body = parse_body(tuple, call);
	bool in_body = search->in_body;
	bool found;

	if (body == NULL || body->commandType != CMD_SELECT ||
		body->rtable != NIL || body->hasSubLinks)
		return false;

	search->in_body = true;
	found = search_node((Node *) body->targetList, search);
	search->in_body = in_body;
	return found;
}

/* Search the arguments, with their defaults, and the body. */
static bool
search_call(FuncExpr call, Search *search)
{
	HeapTuple tuple = SearchSysCache1(PROCOID, ObjectIdGetDatum(call.funcid));
	bool found;

	if (!HeapTupleIsValid(tuple))
		elog(ERROR, "cache lookup failed for function %u", call.funcid);
	if (search->in_body)
	{
		MemoryContext old = MemoryContextSwitchTo(sj_context->memory);

		sj_context->functions =
			list_append_unique_oid(sj_context->functions, call.funcid);
		MemoryContextSwitchTo(old);
	}

	/* It may cast the members of the list in place. */
	call.args = expand_function_arguments(list_copy(call.args), false,
										  call.funcresulttype, tuple);
	found = search_node((Node *) call.args, search);
	if (!found && search->planned && may_be_inlined(tuple) &&
		!list_member_oid(search->seen_functions, call.funcid))
	{
		search->seen_functions =
			lappend_oid(search->seen_functions, call.funcid);
		found = search_body(tuple, &call, search);
	}
	ReleaseSysCache(tuple);
	return found;
}

/* The planner works on a copy of each subquery, which its PlannerInfo has. */
static bool
search_query(Query *query, Search *search)
{
	bool planned = search->planned;
	bool found;

	search->planned = search->root != NULL && query == search->root->parse;
	found =
		query_tree_walker(query, search_node, search,
						  QTW_IGNORE_JOINALIASES | QTW_IGNORE_RANGE_TABLE) ||
		search_node((Node *) query->rtable, search);
	search->planned = planned;
	return found;
}

static bool
search_below(Node *node, Search *search)
{
	switch (nodeTag(node))
	{
		case T_Query:
			return search_query((Query *) node, search);
		case T_RangeTblEntry:
		{
			RangeTblEntry *rte = (RangeTblEntry *) node;

			return (rte->rtekind == RTE_CTE &&
					search_enclosing_ctes(rte->ctename, search)) ||
				   range_table_entry_walker(rte, search_node, search,
											QTW_IGNORE_JOINALIASES);
		}
		case T_FuncExpr:
			/* No built-in function hides a volatile call. */
			if (((FuncExpr *) node)->funcid < FirstNormalObjectId)
				break;
			return search_call(*(FuncExpr *) node, search);
		case T_OpExpr:
		{
			OpExpr *op = (OpExpr *) node;

			if (op->opno < FirstNormalObjectId)
				break;
			return search_call(*makeFuncExpr(get_opcode(op->opno),
											 op->opresulttype, op->args,
											 op->opcollid, op->inputcollid,
											 COERCE_EXPLICIT_CALL),
							   search);
		}
		case T_CoerceToDomain:
			if (search_domain(((CoerceToDomain *) node)->resulttype, search))
				return true;
			break;
		case T_Param:
			return search_node(
				(Node *) sj_initplan_of(search->root, (Param *) node), search);
		case T_SubPlan:
			if (search->root != NULL &&
				search_root(list_nth(search->root->glob->subroots,
									 ((SubPlan *) node)->plan_id - 1),
							search))
				return true;
			break;
		case T_RestrictInfo:
			return search_node((Node *) ((RestrictInfo *) node)->clause,
							   search);
		case T_RelOptInfo:
			return search_relation((RelOptInfo *) node, search);
		case T_PlannerInfo:
			return search_root((PlannerInfo *) node, search);
		default:
			break;
	}
	return expression_tree_walker(node, search_node, search);
}

static bool
search_node(Node *node, Search *search)
{
	const Node *parent = search->parent;
	bool found;

	if (node == NULL || IsA(node, Var) || IsA(node, Const))
		return false;
	check_stack_depth();
	CHECK_FOR_INTERRUPTS();
	if (search->test(node, parent))
		return true;

	search->parent = node;
	found = search_below(node, search);
	search->parent = parent;
	return found;
}

/* Does the test hold for the node, or for anything that it may run? */
bool
sj_search(SjQueryLevel *level, PlannerInfo *root, Node *node, SjNodeTest test)
{
	Search search = {test, level, root, .planned = level == NULL};

	return search_node(node, &search);
}
