/*
 * keeping.c
 *		May a node keep what a plan gives, from one run to the next?
 *
 * It may if a second run with the same parameters would be a mere repetition,
 * and if the executor will say when those change.  A stable function may read a
 * setting or the role, and any volatile function of the statement may change
 * those between two runs.
 */
#include "postgres.h"

#include "access/htup_details.h"
#include "access/table.h"
#include "access/transam.h"
#include "catalog/pg_aggregate.h"
#include "catalog/pg_class.h"
#include "catalog/pg_proc.h"
#include "catalog/pg_trigger.h"
#include "miscadmin.h"
#include "nodes/nodeFuncs.h"
#include "optimizer/optimizer.h"
#include "parser/parsetree.h"
#include "utils/lsyscache.h"
#include "utils/rel.h"
#include "utils/syscache.h"
#include "utils/typcache.h"

#include "analyze/sql_bodies.h"
#include "attach/keeping.h"
#include "attach/plan_exprs.h"
#include "compat.h"
#include "plan_tree.h"
#include "spec/nodes.h"

/* What running a plan or an expression involves. */
#define CALLS_STABLE 0x01
#define CALLS_VOLATILE 0x02
#define LOCKS_ROWS 0x04
#define READS_UNREPEATABLY 0x08

#define EFFECTS (CALLS_VOLATILE | LOCKS_ROWS)

typedef struct Search
{
	const PlannedStmt *stmt;
	bool is_planned; /* so the planner has read the SQL functions in it */
	int calls;
} Search;

static int search_calls(Search search, Node *expr);
static int plan_calls(const PlannedStmt *stmt, Plan *plan);

static int
function_calls(Oid function)
{
	char label =
		OidIsValid(function) ? func_volatile(function) : PROVOLATILE_IMMUTABLE;

	return label == PROVOLATILE_VOLATILE ? CALLS_VOLATILE
		   : label == PROVOLATILE_STABLE ? CALLS_STABLE
										 : 0;
}

/* CREATE AGGREGATE labels each aggregate immutable, whatever it calls. */
static int
aggregate_calls(Oid function)
{
	HeapTuple tuple;
	Form_pg_aggregate form;
	int calls;

	if (function < FirstNormalObjectId)
		return 0;
	tuple = SearchSysCache1(AGGFNOID, ObjectIdGetDatum(function));
	if (!HeapTupleIsValid(tuple))
		return 0;

	form = (Form_pg_aggregate) GETSTRUCT(tuple);
	calls =
		function_calls(form->aggtransfn) | function_calls(form->aggfinalfn) |
		function_calls(form->aggcombinefn) | function_calls(form->aggmtransfn) |
		function_calls(form->aggminvtransfn) |
		function_calls(form->aggmfinalfn);
	ReleaseSysCache(tuple);
	return calls;
}

static int
domain_calls(const PlannedStmt *stmt, Oid domain)
{
	DomainConstraintRef *ref = palloc(sizeof(DomainConstraintRef));
	int calls = 0;
	ListCell *lc;

	InitDomainConstraintRef(domain, ref, CurrentMemoryContext, false);
	foreach (lc, ref->constraints)
		calls |= search_calls(
			(Search){stmt},
			(Node *) lfirst_node(DomainConstraintState, lc)->check_expr);
	return calls;
}

static int
subplan_calls(const PlannedStmt *stmt, const SubPlan *subplan)
{
	return plan_calls(stmt, sj_subplan_tree(stmt, subplan->plan_id));
}

/* Find the calls that the server's own tests of an expression do not see. */
static bool
find_hidden_calls(Node *node, Search *search)
{
	if (node == NULL)
		return false;
	CHECK_FOR_INTERRUPTS();

	if (IsA(node, SubPlan))
		search->calls |= subplan_calls(search->stmt, (SubPlan *) node);
	else if (IsA(node, Aggref))
		search->calls |= aggregate_calls(((Aggref *) node)->aggfnoid);
	else if (IsA(node, WindowFunc))
		search->calls |= aggregate_calls(((WindowFunc *) node)->winfnoid);
	else if (IsA(node, CoerceToDomain))
		search->calls |=
			domain_calls(search->stmt, ((CoerceToDomain *) node)->resulttype);
	else if (search->is_planned && sj_hides_volatile_call(node))
		search->calls |= CALLS_VOLATILE;
	else if (IsA(node, XmlExpr) || IsA(node, TableFunc))
		search->calls |= CALLS_STABLE;
	return expression_tree_walker(node, find_hidden_calls, search);
}

/* The server itself keeps an InitPlan's result, so only its effects count. */
static int
search_calls(Search search, Node *expr)
{
	const PlannedStmt *stmt = search.stmt;
	ListCell *lc;

	if (contain_mutable_functions(expr))
		search.calls =
			contain_volatile_functions(expr) ? CALLS_VOLATILE : CALLS_STABLE;
	find_hidden_calls(expr, &search);
	foreach (lc, sj_initplans_read(stmt, expr))
		search.calls |= subplan_calls(stmt, lfirst(lc)) & EFFECTS;
	return search.calls;
}

static int
expression_calls(const PlannedStmt *stmt, Node *expr)
{
	return search_calls((Search){stmt, true}, expr);
}

/* A row may be routed to a partition that the plan does not depend on. */
static int
write_calls(const PlannedStmt *stmt, Oid relid)
{
	Relation table = table_open(relid, NoLock);
	const TriggerDesc *triggers = table->trigdesc;
	const TupleConstr *constraints = RelationGetDescr(table)->constr;
	int calls = 0;

	if (table->rd_rel->relkind != RELKIND_RELATION)
		calls = CALLS_VOLATILE;
	for (int i = 0; triggers != NULL && i < triggers->numtriggers; i++)
	{
		if (!TRIGGER_FOR_AFTER(triggers->triggers[i].tgtype))
			calls = CALLS_VOLATILE;
	}
	for (int i = 0; constraints != NULL && i < constraints->num_check; i++)
		calls |= search_calls((Search){stmt},
							  stringToNode(constraints->check[i].ccbin));
	table_close(table, NoLock);
	return calls;
}

static int
writer_calls(const PlannedStmt *stmt, const ModifyTable *write)
{
	List *targets = list_copy(write->resultRelations);
	int calls = LOCKS_ROWS;
	ListCell *lc;

	if (write->rootRelation != 0)
		targets = lcons_int((int) write->rootRelation, targets);
	foreach (lc, targets)
	{
		CHECK_FOR_INTERRUPTS();
		if ((calls & CALLS_VOLATILE) == 0)
			calls |= write_calls(stmt,
								 rt_fetch(lfirst_int(lc), stmt->rtable)->relid);
	}
	return calls;
}

/* May it give other rows each time, whatever its expressions? */
bool
sj_scan_is_unrepeatable(const PlannedStmt *stmt, const Plan *plan)
{
	if (IsA(plan, SampleScan))
		return ((const SampleScan *) plan)->tablesample->repeatable == NULL;
	if (IsA(plan, SeqScan))
		return rt_fetch(sj_scanned_relid(plan), stmt->rtable)->relkind ==
			   RELKIND_SEQUENCE;
	return IsA(plan, ForeignScan) ||
		   (IsA(plan, CustomScan) && !sj_is_our_node(plan));
}

/* What a node does by its nature. */
static int
node_calls(const PlannedStmt *stmt, const Plan *plan)
{
	if (IsA(plan, ModifyTable))
		return writer_calls(stmt, (const ModifyTable *) plan);
	if (IsA(plan, LockRows))
		return LOCKS_ROWS;
	return sj_scan_is_unrepeatable(stmt, plan) ? READS_UNREPEATABLY : 0;
}

/* A CTE counts where it is defined, since the server keeps its rows too. */
static int
plan_calls(const PlannedStmt *stmt, Plan *plan)
{
	SjNodeFacts *facts;
	ListCell *lc;

	check_stack_depth();
	if (plan == NULL)
		return 0;
	facts = sj_node_facts(stmt, plan);
	if (facts->calls_known)
		return facts->calls;

	facts->calls_known = true;
	facts->calls =
		node_calls(stmt, plan) |
		expression_calls(stmt, (Node *) sj_plan_expressions(stmt, plan));
	foreach (lc, plan->initPlan)
		facts->calls |= subplan_calls(stmt, lfirst(lc));
	foreach (lc, sj_plan_children(plan))
		facts->calls |= plan_calls(stmt, lfirst(lc));
	return facts->calls;
}

SjKeeping
sj_judge_keeping(const PlannedStmt *stmt, Plan *plan, Node *exprs)
{
	int calls = plan_calls(stmt, plan) | expression_calls(stmt, exprs);
	SjKeeping keeping = {.verdict = SJ_ACCEPT,
						 .params = bms_join(sj_params_below(stmt, plan),
											sj_params_in(stmt, exprs)),
						 .calls_stable = (calls & CALLS_STABLE) != 0};

	if ((calls & EFFECTS) ||
		(keeping.calls_stable &&
		 (plan_calls(stmt, stmt->planTree) & CALLS_VOLATILE)))
		keeping.verdict = SJ_REFUSE_VOLATILE;
	else if ((calls & READS_UNREPEATABLY) ||
			 !sj_params_are_announced(stmt, keeping.params))
		keeping.verdict = SJ_REFUSE_UNREPEATABLE_INPUT;
	return keeping;
}

bool
sj_evaluation_has_effects(const PlannedStmt *stmt, Node *exprs)
{
	return (expression_calls(stmt, exprs) & EFFECTS) != 0;
}

/*
 * Would it show if they were evaluated on fewer rows?  Besides side effects,
 * the copies of a hashed SubPlan share one notice that a parameter has changed.
 * A copy that is not evaluated in time misses it, and keeps its old table.
 */
bool
sj_evaluation_shows(const PlannedStmt *stmt, Node *exprs)
{
	ListCell *lc;

	foreach (lc, sj_subplans_in(exprs))
	{
		const SubPlan *subplan = lfirst(lc);

		if (subplan->useHashTable &&
			sj_params_below(stmt, sj_subplan_tree(stmt, subplan->plan_id)) !=
				NULL)
			return true;
	}
	return sj_evaluation_has_effects(stmt, exprs);
}
