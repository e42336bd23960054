/*
 * terms.c
 *		Expressions of finished plans, in a form that two plans can share.
 *
 * A finished plan's Vars count columns of the nodes below, and its Params and
 * subplans have numbers of that plan's own.  Here each is followed back to the
 * tables, so that an expression gets the same fingerprint wherever it is
 * computed.
 *
 * The loose fingerprint does not tell partitions apart, nor two plans of a
 * subquery. Instead it has the expression's position in the statement's text.
 *
 * A row-free expression, such as current_setting('app.tenant')::int, fails for
 * every row or for none.  It is no risk if planner/fallback.c can try it when
 * the executor starts.
 */
#include "postgres.h"

#include "access/transam.h"
#include "catalog/pg_proc.h"
#include "miscadmin.h"
#include "nodes/nodeFuncs.h"
#include "parser/parsetree.h"
#include "utils/datum.h"
#include "utils/fmgroids.h"
#include "utils/lsyscache.h"

#include "analyze/fallible.h"
#include "check/terms.h"
#include "plantree/params.h"

/* Each is compiled and computed whenever the statement starts. */
#define MAX_STARTUP_VALUES 50

typedef struct Collecting
{
	SjTermScope *scope;
	List *terms;
} Collecting;

static SjFingerprint
mix_bytes(SjFingerprint fingerprint, const char *bytes, Size length)
{
	return hash_bytes_extended((const unsigned char *) bytes, (int) length,
							   fingerprint);
}

SjFingerprint
sj_mix_text(SjFingerprint fingerprint, const char *text)
{
	return mix_bytes(fingerprint, text, strlen(text));
}

SjTerm *
sj_new_term(SjFingerprint fingerprint)
{
	SjTerm *term = palloc0(sizeof(SjTerm));

	term->exact = term->loose = fingerprint;
	return term;
}

void
sj_add_argument(SjTerm *term, SjTerm *argument)
{
	term->exact = sj_mix(term->exact, argument->exact);
	term->loose = sj_mix(term->loose, argument->loose);
	term->is_risky |= argument->is_risky;
	term->has_call |= argument->has_call;
	term->args = lappend(term->args, argument);
}

/* Stands for the result of a term.  Reading that is no risk. */
SjTerm *
sj_value_of(const SjTerm *term)
{
	SjTerm *value = sj_new_term(term->exact);

	value->loose = term->loose;
	return value;
}

static bool
collect_terms(Node *node, Collecting *collecting)
{
	if (node != NULL && (IsA(node, List) || IsA(node, TargetEntry)))
		return expression_tree_walker(node, collect_terms, collecting);
	if (node != NULL && !IsA(node, IntList) && !IsA(node, OidList))
		collecting->terms =
			lappend(collecting->terms, sj_term_of(collecting->scope, node));
	return false;
}

/* One for each expression, however the lists are nested. */
List *
sj_terms_of(SjTermScope *scope, List *nested_exprs)
{
	Collecting collecting = {scope};

	collect_terms((Node *) nested_exprs, &collecting);
	return collecting.terms;
}

List *
sj_row_of(SjTermScope *scope, List *targets)
{
	List *row = sj_terms_of(scope, targets);
	ListCell *lc;

	foreach (lc, row)
		lfirst(lc) = sj_value_of(lfirst(lc));
	return row;
}

static List *
row_of_var(const SjTermScope *scope, const Var *var)
{
	switch (var->varno)
	{
		case OUTER_VAR:
			return scope->outer;
		case INNER_VAR:
			return scope->inner;
		case INDEX_VAR:
			return scope->index;
		default:
			return scope->scanned;
	}
}

/* A partition has its parent's alias and column names. */
static SjTerm *
column_term(const SjTermScope *scope, const Var *var)
{
	List *row = row_of_var(scope, var);
	SjTerm *term;

	if (var->varattno > 0 && var->varattno <= list_length(row))
		return list_nth(row, var->varattno - 1);

	term = sj_new_term(sj_mix(scope->table, var->varattno));
	if (!IS_SPECIAL_VARNO(var->varno))
	{
		const Alias *name = rt_fetch(var->varno, scope->stmt->rtable)->eref;
		bool named =
			var->varattno > 0 && var->varattno <= list_length(name->colnames);

		term->exact = sj_mix_text(term->exact, name->aliasname);
		term->loose = sj_mix_text(
			sj_mix_text(named ? 0 : var->varattno, name->aliasname),
			named ? strVal(list_nth(name->colnames, var->varattno - 1)) : "");
	}
	return term;
}

static SjTerm *
constant_term(const Const *constant)
{
	SjFingerprint fingerprint = sj_mix(T_Const, constant->consttype);

	if (constant->constisnull)
		return sj_new_term(fingerprint);
	if (constant->constbyval)
		return sj_new_term(sj_mix(fingerprint, constant->constvalue));
	return sj_new_term(mix_bytes(
		fingerprint, DatumGetPointer(constant->constvalue),
		datumGetSize(constant->constvalue, false, constant->constlen)));
}

/* An InitPlan runs where its result is first read. */
static SjTerm *
parameter_term(SjTermScope *scope, Param *param)
{
	List *initplans;
	SjTerm *term;

	Assert(param->paramkind == PARAM_EXEC);
	if (scope->params[param->paramid] != NULL)
		return scope->params[param->paramid];

	initplans = sj_initplans_read(scope->stmt, (Node *) param);
	if (initplans == NIL)
		return sj_new_term(sj_mix(PARAM_EXEC, param->paramid));

	term = sj_new_term(
		sj_mix(T_Param,
			   param->paramid -
				   linitial_int(linitial_node(SubPlan, initplans)->setParam)));
	scope->link_call(scope, term, linitial(initplans));
	return term;
}

static SjTerm *
subplan_term(SjTermScope *scope, const SubPlan *call)
{
	SjTerm *term = sj_new_term(T_SubPlan);
	ListCell *param;
	ListCell *lc;

	forboth (param, call->parParam, lc, sj_terms_of(scope, call->args))
	{
		scope->params[lfirst_int(param)] = sj_value_of(lfirst(lc));
		sj_add_argument(term, lfirst(lc));
	}
	term->sure_args = list_length(term->args);

	foreach (param, call->paramIds)
		scope->params[lfirst_int(param)] =
			sj_new_term(sj_mix(T_SubPlan, foreach_current_index(param)));
	if (call->testexpr != NULL)
		sj_add_argument(term, sj_term_of(scope, call->testexpr));

	scope->link_call(scope, term, call);
	return term;
}

static Node *
drop_argument(Node *node, void *context)
{
	return NULL;
}

/* Of a node without its arguments. */
static SjFingerprint
own_fingerprint(Node *node)
{
	switch (nodeTag(node))
	{
		case T_OpExpr:
			return sj_mix(((OpExpr *) node)->opno,
						  ((OpExpr *) node)->inputcollid);
		case T_FuncExpr:
			return sj_mix(((FuncExpr *) node)->funcid,
						  ((FuncExpr *) node)->inputcollid);
		case T_BoolExpr:
			return sj_mix(T_BoolExpr, ((BoolExpr *) node)->boolop);
		case T_NullTest:
			return sj_mix(T_NullTest, ((NullTest *) node)->nulltesttype);
		case T_Aggref:
			return sj_mix(((Aggref *) node)->aggfnoid,
						  ((Aggref *) node)->location);
		default:
			return sj_mix_text(0, nodeToString(expression_tree_mutator(
									  node, drop_argument, NULL)));
	}
}

/* The planner turns a join clause round to suit the sides of its join. */
static Node *
in_standard_order(OpExpr *op, List **args)
{
	Oid commutator =
		list_length(*args) == 2 ? get_commutator(op->opno) : InvalidOid;
	SjTerm *left = linitial(*args);
	SjTerm *right = llast(*args);
	OpExpr *turned;

	if (!OidIsValid(commutator) || commutator > op->opno ||
		(commutator == op->opno && left->loose <= right->loose))
		return (Node *) op;

	turned = memcpy(palloc(sizeof(OpExpr)), op, sizeof(OpExpr));
	turned->opno = commutator;
	*args = list_make2(right, left);
	return (Node *) turned;
}

static int
count_sure_arguments(const Node *node, int all)
{
	switch (nodeTag(node))
	{
		case T_ArrayExpr:
		case T_BooleanTest:
		case T_CoerceToDomain:
		case T_CoerceViaIO:
		case T_DistinctExpr:
		case T_FieldSelect:
		case T_FuncExpr:
		case T_MinMaxExpr:
		case T_NullIfExpr:
		case T_NullTest:
		case T_OpExpr:
		case T_PartitionPruneStepOp:
		case T_RowExpr:
		case T_ScalarArrayOpExpr:
			return all;
		case T_Aggref:
			return ((const Aggref *) node)->aggfilter == NULL ? all : 0;
		case T_BoolExpr:
		case T_CoalesceExpr:
			return 1;
		default:
			return 0;
	}
}

static bool
is_users_or_volatile(Oid function, void *context)
{
	return function >= FirstNormalObjectId || get_func_retset(function) ||
		   func_volatile(function) == PROVOLATILE_VOLATILE;
}

/* Is an extra call harmless?  txid_current() is stable, but assigns an id. */
static bool
only_computes(const FuncExpr *call)
{
	return call->funcformat == COERCE_EXPLICIT_CAST ||
		   call->funcformat == COERCE_IMPLICIT_CAST || call->funcid == F_NOW ||
		   call->funcid == F_CURRENT_SETTING_TEXT ||
		   call->funcid == F_CURRENT_SETTING_TEXT_BOOL ||
		   call->funcid == F_DATE_TRUNC_TEXT_TIMESTAMPTZ ||
		   func_volatile(call->funcid) == PROVOLATILE_IMMUTABLE;
}

static bool
is_row_free(Node *node, const List *args)
{
	ListCell *lc;

	foreach (lc, args)
		if (!((SjTerm *) lfirst(lc))->is_row_free)
			return false;

	switch (nodeTag(node))
	{
		case T_ArrayExpr:
		case T_CoalesceExpr:
		case T_CoerceViaIO:
		case T_NullIfExpr:
		case T_OpExpr:
		case T_SQLValueFunction:
			return !check_functions_in_node(node, is_users_or_volatile, NULL);
		case T_FuncExpr:
			return only_computes((FuncExpr *) node) &&
				   !is_users_or_volatile(((FuncExpr *) node)->funcid, NULL);
		default:
			return false;
	}
}

static SjTerm *
operation_term(SjTermScope *scope, Node *node)
{
	Collecting collecting = {scope};
	SjTerm *term;
	ListCell *lc;

	expression_tree_walker(node, collect_terms, &collecting);
	term = sj_new_term(own_fingerprint(
		IsA(node, OpExpr)
			? in_standard_order((OpExpr *) node, &collecting.terms)
			: node));
	term->is_risky = term->can_fail = sj_node_can_fail(node);
	if (term->can_fail && IsA(node, OpExpr))
		term->loose = sj_mix(term->loose, ((OpExpr *) node)->location);
	if (term->can_fail && IsA(node, FuncExpr))
		term->loose = sj_mix(term->loose, ((FuncExpr *) node)->location);

	foreach (lc, collecting.terms)
		sj_add_argument(term, lfirst(lc));
	term->sure_args = count_sure_arguments(node, list_length(term->args));

	term->is_row_free =
		scope->startup_values != NULL &&
		list_length(*scope->startup_values) < MAX_STARTUP_VALUES &&
		is_row_free(node, term->args);
	if (term->is_row_free && term->can_fail)
	{
		*scope->startup_values =
			list_append_unique(*scope->startup_values, node);
		term->is_risky = term->can_fail = false;
	}
	return term;
}

/* An aggregate takes each input row, even if a CASE never reads its result. */
static SjTerm *
aggregate_term(SjTermScope *scope, Node *node)
{
	SjTerm *term;

	if (IsA(node, Aggref) && DO_AGGSPLIT_COMBINE(((Aggref *) node)->aggsplit))
		return linitial(sj_terms_of(scope, ((Aggref *) node)->args));

	term = operation_term(scope, node);
	scope->aggregates = lappend(scope->aggregates, term);
	return sj_value_of(term);
}

static SjTerm *
row_free(SjTerm *term)
{
	term->is_row_free = true;
	return term;
}

SjTerm *
sj_term_of(SjTermScope *scope, Node *expr)
{
	check_stack_depth();
	CHECK_FOR_INTERRUPTS();
	switch (nodeTag(expr))
	{
		case T_Var:
			return column_term(scope, (Var *) expr);
		case T_Const:
			return row_free(constant_term((Const *) expr));
		case T_Param:
			if (((Param *) expr)->paramkind == PARAM_EXTERN)
				return row_free(sj_new_term(
					sj_mix(PARAM_EXTERN, ((Param *) expr)->paramid)));
			return parameter_term(scope, (Param *) expr);
		case T_SubPlan:
			return subplan_term(scope, (SubPlan *) expr);
		case T_RelabelType:
			return sj_term_of(scope, (Node *) ((RelabelType *) expr)->arg);
		case T_Aggref:
		case T_WindowFunc:
			return aggregate_term(scope, expr);
		default:
			return operation_term(scope, expr);
	}
}
