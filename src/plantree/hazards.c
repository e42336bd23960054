/*
 * hazards.c
 *		Is part of a finished plan safe to skip, or to repeat?
 *
 * One search finds all that running a node or an expression involves besides
 * returning rows, and every feature asks here.  It looks further than the
 * server's contain_volatile_functions(): into SubPlans, aggregates, domains,
 * the bodies of SQL functions, and a write's triggers and constraints.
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
#include "nodes/makefuncs.h"
#include "nodes/nodeFuncs.h"
#include "optimizer/clauses.h"
#include "optimizer/optimizer.h"
#include "parser/parsetree.h"
#include "utils/fmgroids.h"
#include "utils/lsyscache.h"
#include "utils/rel.h"
#include "utils/syscache.h"
#include "utils/typcache.h"

#include "analyze/build.h"
#include "analyze/fallible.h"
#include "analyze/sql_bodies.h"
#include "common/compat.h"
#include "common/finder.h"
#include "nodes/filter.h"
#include "nodes/registry.h"
#include "plantree/exprs.h"
#include "plantree/hazards.h"
#include "plantree/memo.h"
#include "plantree/node_traits.h"
#include "plantree/params.h"
#include "plantree/scan_notes.h"
#include "plantree/walk.h"

#define CALLS_ANYTHING (SJ_CALLS_VOLATILE | SJ_CHANGES_SETTINGS)

typedef struct HazardSearch
{
	const PlannedStmt *stmt;
	bool is_planned; /* so the planner has read the SQL functions in it */
	SjHazards hazards;
} HazardSearch;

static SjHazards search_hazards(HazardSearch search, Node *expr);

/* Of the built-in stable functions, table_to_xml() and its like read tables. */
static bool
may_read_tables(Oid function)
{
	return function >= FirstNormalObjectId ||
		   get_func_rettype(function) == XMLOID;
}

/* The volatile functions that are common as defaults change no setting. */
static SjHazards
function_hazards(Oid function)
{
	char label =
		OidIsValid(function) ? func_volatile(function) : PROVOLATILE_IMMUTABLE;

	if (label == PROVOLATILE_IMMUTABLE)
		return 0;
	if (label == PROVOLATILE_STABLE)
		return SJ_CALLS_STABLE |
			   (may_read_tables(function) ? SJ_MAY_READ_SEQUENCE : 0);
	if (function == F_NEXTVAL)
		return SJ_CALLS_VOLATILE | SJ_MOVES_SEQUENCE;
	return function == F_CLOCK_TIMESTAMP || function == F_GEN_RANDOM_UUID
			   ? SJ_CALLS_VOLATILE
			   : CALLS_ANYTHING;
}

/* CREATE AGGREGATE labels each aggregate immutable, whatever it calls. */
static SjHazards
aggregate_hazards(Oid function)
{
	HeapTuple tuple;
	Form_pg_aggregate form;
	SjHazards hazards;

	if (function < FirstNormalObjectId)
		return 0;
	tuple = SearchSysCache1(AGGFNOID, ObjectIdGetDatum(function));
	if (!HeapTupleIsValid(tuple))
		return 0;

	form = (Form_pg_aggregate) GETSTRUCT(tuple);
	hazards = function_hazards(form->aggtransfn) |
			  function_hazards(form->aggfinalfn) |
			  function_hazards(form->aggcombinefn) |
			  function_hazards(form->aggmtransfn) |
			  function_hazards(form->aggminvtransfn) |
			  function_hazards(form->aggmfinalfn);
	ReleaseSysCache(tuple);
	return hazards;
}

static SjHazards
domain_hazards(const PlannedStmt *stmt, Oid domain)
{
	DomainConstraintRef *ref = palloc(sizeof(DomainConstraintRef));
	SjHazards hazards = 0;
	ListCell *lc;

	InitDomainConstraintRef(domain, ref, CurrentMemoryContext, false);
	foreach (lc, ref->constraints)
		hazards |= search_hazards(
			(HazardSearch){stmt, true},
			(Node *) lfirst_node(DomainConstraintState, lc)->check_expr);
	return hazards;
}

static SjHazards
subplan_hazards(const PlannedStmt *stmt, const SubPlan *subplan)
{
	return sj_plan_hazards(stmt, sj_subplan_tree(stmt, subplan->plan_id)) &
		   ~SJ_SKIPPING_SHOWS;
}

/*
 * The copies of a hashed SubPlan share one chgParam.  A copy that is not
 * evaluated in time misses a change, and keeps its old table.
 */
static SjHazards
per_row_subplan_hazards(const PlannedStmt *stmt, const SubPlan *subplan)
{
	Plan *plan = sj_subplan_tree(stmt, subplan->plan_id);

	return subplan_hazards(stmt, subplan) |
		   (subplan->useHashTable && sj_params_below(stmt, plan) != NULL
				? SJ_SKIPPING_SHOWS
				: 0);
}

static bool
note_function(Oid function, void *search)
{
	((HazardSearch *) search)->hazards |= function_hazards(function);
	return false;
}

/* Find the calls that the server's own tests of an expression do not see. */
static bool
find_hidden_calls(Node *node, SjFinder *finder)
{
	HazardSearch *search = finder->arg;

	check_functions_in_node(node, note_function, search);
	if (IsA(node, NextValueExpr))
		search->hazards |= function_hazards(F_NEXTVAL);
	else if (IsA(node, SubPlan))
		search->hazards |=
			per_row_subplan_hazards(search->stmt, (SubPlan *) node);
	else if (IsA(node, Aggref))
		search->hazards |= aggregate_hazards(((Aggref *) node)->aggfnoid);
	else if (IsA(node, WindowFunc))
		search->hazards |= aggregate_hazards(((WindowFunc *) node)->winfnoid);
	else if (IsA(node, CoerceToDomain))
		search->hazards |=
			domain_hazards(search->stmt, ((CoerceToDomain *) node)->resulttype);
	else if (search->is_planned && sj_hides_volatile_call(node))
		search->hazards |= CALLS_ANYTHING;
	else if (IsA(node, XmlExpr) || IsA(node, TableFunc) ||
			 IsA(node, SQLValueFunction) || sj_is_sql_json(node))
		search->hazards |= SJ_CALLS_STABLE;
	return false;
}

/* The server itself keeps an InitPlan's result, so only its effects count. */
static SjHazards
search_hazards(HazardSearch search, Node *expr)
{
	const PlannedStmt *stmt = search.stmt;
	ListCell *lc;

	if (contain_mutable_functions(expr))
		search.hazards = contain_volatile_functions(expr) ? SJ_CALLS_VOLATILE
														  : SJ_CALLS_STABLE;
	sj_find_in_expr(expr, find_hidden_calls, &search);
	foreach (lc, sj_initplans_read(stmt, expr))
		search.hazards |=
			subplan_hazards(stmt, lfirst(lc)) &
			(SJ_EFFECTS | SJ_CHANGES_SETTINGS | SJ_REMEMBERS_RUNS);
	return search.hazards;
}

SjHazards
sj_expr_hazards(const PlannedStmt *stmt, const void *expr)
{
	SjHazards hazards =
		search_hazards((HazardSearch){stmt, true}, (Node *) expr);

	if (hazards & (SJ_EFFECTS | SJ_REMEMBERS_RUNS))
		hazards |= SJ_SKIPPING_SHOWS;
	return hazards;
}

/* A row may be routed to a partition that the plan does not depend on. */
static SjHazards
write_hazards(const PlannedStmt *stmt, Oid relid)
{
	Relation table = table_open(relid, NoLock);
	const TriggerDesc *triggers = table->trigdesc;
	const TupleConstr *constraints = RelationGetDescr(table)->constr;
	SjHazards hazards = 0;

	if (table->rd_rel->relkind != RELKIND_RELATION)
		hazards = CALLS_ANYTHING;
	for (int i = 0; triggers != NULL && i < triggers->numtriggers; i++)
	{
		const Trigger *trigger = &triggers->triggers[i];

		if (!TRIGGER_FOR_AFTER(trigger->tgtype))
			hazards = CALLS_ANYTHING;
		else if (trigger->tgqual != NULL)
			hazards |= search_hazards((HazardSearch){stmt},
									  stringToNode(trigger->tgqual));
	}
	for (int i = 0; constraints != NULL && i < constraints->num_check; i++)
		hazards |= search_hazards((HazardSearch){stmt},
								  stringToNode(constraints->check[i].ccbin));
	table_close(table, NoLock);
	return hazards;
}

static SjHazards
writer_hazards(const PlannedStmt *stmt, const ModifyTable *write)
{
	List *targets = list_copy(write->resultRelations);
	SjHazards hazards = SJ_LOCKS_ROWS;
	ListCell *lc;

	if (write->rootRelation != 0)
		targets = lcons_int((int) write->rootRelation, targets);
	foreach (lc, targets)
	{
		CHECK_FOR_INTERRUPTS();
		if ((hazards & SJ_CHANGES_SETTINGS) == 0)
			hazards |= write_hazards(
				stmt, rt_fetch(lfirst_int(lc), stmt->rtable)->relid);
	}
	return hazards;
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

/* Any subquery counts, and so does reading the result of one. */
bool
sj_expr_can_fail(const PlannedStmt *stmt, const void *expr)
{
	return sj_can_fail(NULL, expr) || sj_initplans_read(stmt, expr) != NIL;
}

/* May it be evaluated on rows that stock spares it, hidden ones perhaps? */
bool
sj_expr_is_harmless(const PlannedStmt *stmt, const void *expr, bool hidden)
{
	return !sj_expr_can_fail(stmt, expr) &&
		   !(hidden && contain_leaked_vars((Node *) expr));
}

static bool
may_be_long(Node *node, SjFinder *finder)
{
	return IsA(node, Var) && ((Var *) node)->vartype != NUMERICOID &&
		   get_typlen(((Var *) node)->vartype) < 0;
}

/* A function that is not leakproof may take long on a long value. */
bool
sj_may_take_long(void *expr)
{
	return contain_leaked_vars(expr) &&
		   sj_find_in_expr(expr, may_be_long, NULL);
}

/* A window function is as safe as the aggregate, or else as its arguments. */
static Node *
without_window_calls(Node *node, void *unused)
{
	WindowFunc *call = (WindowFunc *) node;
	Aggref *aggregate;
	ListCell *lc;

	if (node == NULL || !IsA(node, WindowFunc))
		return expression_tree_mutator(node, without_window_calls, NULL);

	switch (call->winfnoid)
	{
		case F_ROW_NUMBER:
		case F_RANK_:
		case F_DENSE_RANK_:
		case F_PERCENT_RANK_:
		case F_CUME_DIST_:
			return sj_make_null(node);
		case F_FIRST_VALUE:
		case F_LAST_VALUE:
		case F_LAG_ANYELEMENT:
		case F_LEAD_ANYELEMENT:
			return linitial(call->args);
		default:
			break;
	}

	aggregate = makeNode(Aggref);
	aggregate->aggfnoid = call->winfnoid;
	aggregate->aggtype = call->wintype;
	aggregate->inputcollid = call->inputcollid;
	aggregate->aggfilter = call->aggfilter;
	foreach (lc, call->args)
		aggregate->args = lappend(aggregate->args,
								  makeTargetEntry(lfirst(lc), 0, NULL, false));
	return call->winagg ? (Node *) aggregate : node;
}

/* A frame with an offset can fail, whatever the functions are. */
static void *
fallible_expressions(const PlannedStmt *stmt, Plan *plan)
{
	const WindowAgg *window = (const WindowAgg *) plan;
	List *exprs = sj_plan_expressions(stmt, plan);

	if (IsA(plan, WindowAgg) && window->startOffset == NULL &&
		window->endOffset == NULL)
		return without_window_calls((Node *) exprs, NULL);
	return exprs;
}

/* The node's own expressions, whatever its inputs do. */
bool
sj_plan_node_can_fail(const PlannedStmt *stmt, Plan *plan)
{
	SjNodeMemo *memo = sj_node_memo(stmt, plan);

	if (memo->node_can_fail == SJ_UNASKED)
		memo->node_can_fail =
			sj_expr_can_fail(stmt, fallible_expressions(stmt, plan)) ? SJ_YES
																	 : SJ_NO;
	return memo->node_can_fail == SJ_YES;
}

/* The node or any below it.  Any CTE or foreign scan can. */
bool
sj_plan_can_fail(const PlannedStmt *stmt, Plan *plan)
{
	SjNodeMemo *memo = sj_node_memo(stmt, plan);
	bool can_fail;
	ListCell *lc;

	check_stack_depth();
	CHECK_FOR_INTERRUPTS();
	if (memo->tree_can_fail != SJ_UNASKED)
		return memo->tree_can_fail == SJ_YES;

	can_fail = IsA(plan, CteScan) || IsA(plan, ForeignScan) ||
			   sj_plan_node_can_fail(stmt, plan);
	foreach (lc, sj_plan_children(plan))
		can_fail = can_fail || sj_plan_can_fail(stmt, lfirst(lc));
	memo->tree_can_fail = can_fail ? SJ_YES : SJ_NO;
	return can_fail;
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
static SjHazards
cte_hazards(const PlannedStmt *stmt, Plan *cte)
{
	SjHazards hazards = sj_plan_hazards(stmt, cte);

	return (hazards & SJ_SKIPPING_SHOWS) |
		   (!IsA(cte, ModifyTable) && (hazards & SJ_EFFECTS)
				? SJ_ADVANCES_EFFECTS
				: 0);
}

/* Another extension's scan may keep expressions where we cannot see them. */
static SjHazards
unrepeatable_scan_hazards(const PlannedStmt *stmt, const Plan *scan)
{
	const SjScanNote *note = sj_scan_note(stmt, sj_scanned_relid(scan));

	/* An unrepeatable Seq Scan is that of a sequence. */
	if (IsA(scan, SeqScan))
		return SJ_CALLS_STABLE | SJ_MAY_READ_SEQUENCE;
	if (IsA(scan, CustomScan) && note != NULL &&
		contain_volatile_functions((Node *) list_make2(
			note->rel->baserestrictinfo, note->rel->reltarget->exprs)))
		return CALLS_ANYTHING | SJ_SKIPPING_SHOWS;
	return 0;
}

/* What a node does by its nature. */
static SjHazards
node_hazards(const PlannedStmt *stmt, Plan *plan)
{
	if (remembers_last_run(stmt, plan))
		return SJ_REMEMBERS_RUNS;
	if (IsA(plan, NestLoop) &&
		(sj_plan_hazards(stmt, innerPlan(plan)) & SJ_REMEMBERS_RUNS))
		return SJ_SKIPPING_SHOWS;
	if (IsA(plan, ModifyTable))
		return writer_hazards(stmt, (const ModifyTable *) plan);
	if (IsA(plan, LockRows))
		return SJ_LOCKS_ROWS | SJ_SKIPPING_SHOWS;
	if (IsA(plan, CteScan))
		return cte_hazards(
			stmt, sj_subplan_tree(stmt, ((CteScan *) plan)->ctePlanId));
	if (sj_scan_is_unrepeatable(stmt, plan))
		return SJ_READS_UNREPEATABLY | unrepeatable_scan_hazards(stmt, plan);
	return 0;
}

/*
 * Of a node and all below it, since a skipped row spares more than the nodes
 * that it would have passed: a nested loop runs its inner side less often, and
 * a hash join may never build.  A CTE counts where it is defined, since the
 * server keeps its rows.  The plan may be NULL.
 */
SjHazards
sj_plan_hazards(const PlannedStmt *stmt, Plan *plan)
{
	SjNodeMemo *memo;
	ListCell *lc;

	check_stack_depth();
	CHECK_FOR_INTERRUPTS();
	if (plan == NULL)
		return 0;
	memo = sj_node_memo(stmt, plan);
	if (memo->hazards_known)
		return memo->hazards;

	memo->hazards_known = true;
	memo->hazards = node_hazards(stmt, plan) |
					sj_expr_hazards(stmt, sj_plan_expressions(stmt, plan));
	foreach (lc, plan->initPlan)
		memo->hazards |= subplan_hazards(stmt, lfirst(lc));
	foreach (lc, sj_plan_children(plan))
		memo->hazards |= sj_plan_hazards(stmt, lfirst(lc));
	return memo->hazards;
}

/* May the statement change what a stable function returns? */
bool
sj_stable_calls_may_change(const PlannedStmt *stmt)
{
	SjHazards hazards = sj_plan_hazards(stmt, stmt->planTree);

	return (hazards & SJ_CHANGES_SETTINGS) ||
		   ((hazards & SJ_MOVES_SEQUENCE) && (hazards & SJ_MAY_READ_SEQUENCE));
}

bool
sj_statement_has_effects(const PlannedStmt *stmt)
{
	SjHazards hazards = sj_plan_hazards(stmt, stmt->planTree);
	ListCell *lc;

	foreach (lc, stmt->subplans)
		hazards |= sj_plan_hazards(stmt, lfirst(lc));
	return (hazards & SJ_EFFECTS) != 0;
}
