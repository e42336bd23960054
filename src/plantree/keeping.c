/*
 * keeping.c
 *		May a node keep what a plan gives, from one run to the next?
 *
 * It may if a second run with the same parameters would be a mere repetition,
 * and if the executor will say when those change.  A stable function may read a
 * setting or the role, and a volatile function of the statement may change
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
#include "catalog/pg_type.h"
#include "miscadmin.h"
#include "nodes/nodeFuncs.h"
#include "optimizer/optimizer.h"
#include "parser/parsetree.h"
#include "utils/fmgroids.h"
#include "utils/lsyscache.h"
#include "utils/rel.h"
#include "utils/syscache.h"
#include "utils/typcache.h"

#include "analyze/fallible.h"
#include "analyze/sql_bodies.h"
#include "common/compat.h"
#include "nodes/filter.h"
#include "nodes/registry.h"
#include "plantree/exprs.h"
#include "plantree/keeping.h"
#include "plantree/node_traits.h"
#include "plantree/stock_scans.h"
#include "plantree/walk.h"

/* What running a plan or an expression involves. */
#define CALLS_STABLE 0x01
#define CALLS_VOLATILE 0x02
#define LOCKS_ROWS 0x04
#define READS_UNREPEATABLY 0x08
#define REMEMBERS_RUNS 0x10
#define CHANGES_SETTINGS 0x20
#define ADVANCES_EFFECTS 0x40 /* of a CTE, which runs as far as it is read */
#define MOVES_SEQUENCE 0x80
#define MAY_READ_SEQUENCE 0x100 /* which no snapshot holds still */

#define CALLS_ANYTHING (CALLS_VOLATILE | CHANGES_SETTINGS)
#define EFFECTS (CALLS_VOLATILE | LOCKS_ROWS)
#define ANY_EFFECTS (EFFECTS | ADVANCES_EFFECTS)

typedef struct Search
{
	const PlannedStmt *stmt;
	bool is_planned; /* so the planner has read the SQL functions in it */
	int calls;
} Search;

static int search_calls(Search search, Node *expr);
static int plan_calls(const PlannedStmt *stmt, Plan *plan);

/* Of the built-in stable functions, table_to_xml() and its like read tables. */
static bool
may_read_tables(Oid function)
{
	return function >= FirstNormalObjectId ||
		   get_func_rettype(function) == XMLOID;
}

/* The volatile functions that are common as defaults change no setting. */
static int
function_calls(Oid function)
{
	char label =
		OidIsValid(function) ? func_volatile(function) : PROVOLATILE_IMMUTABLE;

	if (label == PROVOLATILE_IMMUTABLE)
		return 0;
	if (label == PROVOLATILE_STABLE)
		return CALLS_STABLE |
			   (may_read_tables(function) ? MAY_READ_SEQUENCE : 0);
	if (function == F_NEXTVAL)
		return CALLS_VOLATILE | MOVES_SEQUENCE;
	return function == F_CLOCK_TIMESTAMP || function == F_GEN_RANDOM_UUID
			   ? CALLS_VOLATILE
			   : CALLS_ANYTHING;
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
			(Search){stmt, true},
			(Node *) lfirst_node(DomainConstraintState, lc)->check_expr);
	return calls;
}

static int
subplan_calls(const PlannedStmt *stmt, const SubPlan *subplan)
{
	return plan_calls(stmt, sj_subplan_tree(stmt, subplan->plan_id));
}

static bool
note_function(Oid function, void *search)
{
	((Search *) search)->calls |= function_calls(function);
	return false;
}

/* Find the calls that the server's own tests of an expression do not see. */
static bool
find_hidden_calls(Node *node, Search *search)
{
	if (node == NULL)
		return false;
	CHECK_FOR_INTERRUPTS();

	check_functions_in_node(node, note_function, search);
	if (IsA(node, NextValueExpr))
		search->calls |= function_calls(F_NEXTVAL);
	else if (IsA(node, SubPlan))
		search->calls |= subplan_calls(search->stmt, (SubPlan *) node);
	else if (IsA(node, Aggref))
		search->calls |= aggregate_calls(((Aggref *) node)->aggfnoid);
	else if (IsA(node, WindowFunc))
		search->calls |= aggregate_calls(((WindowFunc *) node)->winfnoid);
	else if (IsA(node, CoerceToDomain))
		search->calls |=
			domain_calls(search->stmt, ((CoerceToDomain *) node)->resulttype);
	else if (search->is_planned && sj_hides_volatile_call(node))
		search->calls |= CALLS_ANYTHING;
	else if (IsA(node, XmlExpr) || IsA(node, TableFunc) ||
			 IsA(node, SQLValueFunction) || sj_is_sql_json(node))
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
		search.calls |= subplan_calls(stmt, lfirst(lc)) &
						(ANY_EFFECTS | CHANGES_SETTINGS | REMEMBERS_RUNS);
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
		calls = CALLS_ANYTHING;
	for (int i = 0; triggers != NULL && i < triggers->numtriggers; i++)
	{
		const Trigger *trigger = &triggers->triggers[i];

		if (!TRIGGER_FOR_AFTER(trigger->tgtype))
			calls = CALLS_ANYTHING;
		else if (trigger->tgqual != NULL)
			calls |=
				search_calls((Search){stmt}, stringToNode(trigger->tgqual));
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
		if ((calls & CHANGES_SETTINGS) == 0)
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

/* The node or any below it.  Any subquery, CTE or foreign scan can. */
bool
sj_plan_can_fail(const PlannedStmt *stmt, Plan *plan)
{
	SjNodeFacts *facts;
	Node *exprs;
	ListCell *lc;

	check_stack_depth();
	CHECK_FOR_INTERRUPTS();
	if (plan == NULL)
		return false;
	facts = sj_node_facts(stmt, plan);
	if (facts->can_fail_known)
		return facts->can_fail;

	exprs = (Node *) sj_plan_expressions(stmt, plan);
	facts->can_fail_known = true;
	facts->can_fail = IsA(plan, CteScan) || IsA(plan, ForeignScan) ||
					  sj_can_fail(NULL, exprs) ||
					  sj_initplans_read(stmt, exprs) != NIL;
	foreach (lc, sj_plan_children(plan))
		facts->can_fail = facts->can_fail || sj_plan_can_fail(stmt, lfirst(lc));
	return facts->can_fail;
}

/*
 * A hash join begins with its outer side unless its last run had outer rows,
 * and an empty side spares the other.  That shows only if both sides change.
 */
static bool
remembers_last_run(const PlannedStmt *stmt, Plan *plan)
{
	return IsA(plan, HashJoin) && sj_reads_outer_row_first((Join *) plan) &&
		   sj_drops_unmatched_outer_rows(((Join *) plan)->jointype) &&
		   !bms_is_empty(sj_params_below(stmt, outerPlan(plan))) &&
		   !bms_is_empty(sj_params_below(stmt, innerPlan(plan))) &&
		   (sj_plan_can_fail(stmt, outerPlan(plan)) ||
			sj_plan_can_fail(stmt, innerPlan(plan)));
}

/* A CTE that writes runs to its end, however much of it is read. */
static int
cte_calls(const PlannedStmt *stmt, Plan *cte)
{
	return !IsA(cte, ModifyTable) && (plan_calls(stmt, cte) & ANY_EFFECTS)
			   ? ADVANCES_EFFECTS
			   : 0;
}

/* What a node does by its nature. */
static int
node_calls(const PlannedStmt *stmt, Plan *plan)
{
	if (remembers_last_run(stmt, plan))
		return REMEMBERS_RUNS;
	if (IsA(plan, ModifyTable))
		return writer_calls(stmt, (const ModifyTable *) plan);
	if (IsA(plan, LockRows))
		return LOCKS_ROWS;
	if (IsA(plan, CteScan))
		return cte_calls(stmt,
						 sj_subplan_tree(stmt, ((CteScan *) plan)->ctePlanId));
	if (!sj_scan_is_unrepeatable(stmt, plan))
		return 0;

	/* An unrepeatable Seq Scan is that of a sequence. */
	return READS_UNREPEATABLY |
		   (IsA(plan, SeqScan) ? CALLS_STABLE | MAY_READ_SEQUENCE : 0);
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

/* May the statement change what a stable function returns? */
bool
sj_stable_calls_may_change(const PlannedStmt *stmt)
{
	int calls = plan_calls(stmt, stmt->planTree);

	return (calls & CHANGES_SETTINGS) ||
		   ((calls & MOVES_SEQUENCE) && (calls & MAY_READ_SEQUENCE));
}

bool
sj_statement_has_effects(const PlannedStmt *stmt)
{
	int calls = plan_calls(stmt, stmt->planTree);
	ListCell *lc;

	foreach (lc, stmt->subplans)
		calls |= plan_calls(stmt, lfirst(lc));
	return (calls & ANY_EFFECTS) != 0;
}

/* Does it call a stable function, but for scans that stock runs only once? */
static bool
stock_calls_again(const PlannedStmt *stmt, const PlannedStmt *stock, Plan *plan)
{
	Index relid;
	ListCell *lc;

	check_stack_depth();
	CHECK_FOR_INTERRUPTS();
	if ((plan_calls(stmt, plan) & CALLS_STABLE) == 0)
		return false;
	foreach (lc, sj_plan_children(plan))
	{
		if (stock_calls_again(stmt, stock, lfirst(lc)))
			return true;
	}
	relid = sj_scanned_relid(plan);
	return (expression_calls(stmt, (Node *) sj_plan_expressions(stmt, plan)) &
			CALLS_STABLE) &&
		   (relid == 0 ||
			!sj_stock_scans_once(stock, rt_fetch(relid, stmt->rtable)));
}

static int
kept_calls(const PlannedStmt *stmt, const PlannedStmt *stock, Plan *plan)
{
	int calls = plan_calls(stmt, plan);

	if (stock != NULL && !stock_calls_again(stmt, stock, plan))
		calls &= ~CALLS_STABLE;
	return calls;
}

SjKeeping
sj_judge_keeping(const PlannedStmt *stmt, const PlannedStmt *stock, Plan *plan,
				 Node *exprs)
{
	int calls = kept_calls(stmt, stock, plan) | expression_calls(stmt, exprs);
	SjKeeping keeping = {.verdict = SJ_ACCEPT,
						 .params = bms_join(sj_params_below(stmt, plan),
											sj_params_in(stmt, exprs)),
						 .calls_stable = (calls & CALLS_STABLE) != 0};

	if ((calls & EFFECTS) ||
		(keeping.calls_stable && sj_stable_calls_may_change(stmt)))
		keeping.verdict = SJ_REFUSE_VOLATILE;
	else if ((calls & READS_UNREPEATABLY) ||
			 !sj_params_are_announced(stmt, keeping.params))
		keeping.verdict = SJ_REFUSE_UNREPEATABLE_INPUT;
	return keeping;
}

/* Could a later run of it fail for want of an earlier one? */
bool
sj_runs_show(const PlannedStmt *stmt, Plan *plan)
{
	return (plan_calls(stmt, plan) & REMEMBERS_RUNS) != 0;
}

bool
sj_evaluation_has_effects(const PlannedStmt *stmt, Node *exprs)
{
	return (expression_calls(stmt, exprs) & ANY_EFFECTS) != 0;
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
	return (expression_calls(stmt, exprs) & (ANY_EFFECTS | REMEMBERS_RUNS)) !=
		   0;
}
