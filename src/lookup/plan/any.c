/*
 * any.c
 *		A lookup for an IN, ANY or ALL that the server does not hash.
 *
 *		x NOT IN (SELECT y FROM large)			x > ALL (SELECT y FROM large)
 *
 * The server compares x with each row until one decides.  The lookup returns
 * only the rows that could: for an equality those that match or hold a NULL,
 * and for an inequality the greatest or least and a NULL.  The server still
 * compares them, so it does the three-valued logic.
 *
 * For an equality the lookup needs x, which the SubPlan is made to pass as it
 * would a correlated column.  Stock computes x only against a row, so if that
 * can fail, its columns are passed and the lookup computes it.
 *
 * A correlated subquery has other rows in each run, so nothing can be kept
 * above it.  If it is one scan, x becomes a further key of that scan's lookup.
 */
#include "postgres.h"

#include "nodes/makefuncs.h"
#include "nodes/nodeFuncs.h"
#include "optimizer/clauses.h"
#include "optimizer/optimizer.h"

#include "analyze/build.h"
#include "common/compat.h"
#include "lookup/plan/any.h"
#include "lookup/plan/any_source.h"
#include "lookup/plan/clauses.h"
#include "plantree/exprs.h"
#include "plantree/hazards.h"
#include "plantree/params.h"

typedef struct AnyMatch
{
	const SjLookupSite *site;
	SubPlan *subplan;
	List *tlist; /* the subquery's */
	int first_param;
	List *passed; /* the values of the parameters from the first on */
} AnyMatch;

/* The parameters that carry an IN's left values to its subquery's lookup. */
typedef struct LeftParams
{
	int plan_id;
	List *tlist; /* the subquery's */
	int first_param;
	int own_args;  /* how many values the SubPlan passes of its own */
	List *encoded; /* the lookup that the first copy of the SubPlan asks for */
} LeftParams;

static Node *
pass_value(AnyMatch *match, Node *value)
{
	int id = match->first_param + list_length(match->passed);

	match->passed = lappend(match->passed, copyObjectImpl(value));
	return sj_make_param(PARAM_EXEC, id, value);
}

static Node *
pass_columns(Node *node, AnyMatch *match)
{
	if (node == NULL)
		return NULL;
	if (IsA(node, Var) || IsA(node, Aggref) || IsA(node, WindowFunc) ||
		IsA(node, GroupingFunc) || sj_is_returning_value(node))
		return pass_value(match, node);
	return expression_tree_mutator(node, pass_columns, match);
}

/* The test reads the subquery's columns as parameters. */
static Node *
as_scanned_row(Node *node, AnyMatch *match)
{
	ListCell *lc;

	if (node == NULL || !IsA(node, Param) ||
		((Param *) node)->paramkind != PARAM_EXEC)
		return expression_tree_mutator(node, as_scanned_row, match);

	foreach (lc, match->subplan->paramIds)
	{
		if (lfirst_int(lc) == ((Param *) node)->paramid)
			return (Node *) makeVarFromTargetEntry(
				INDEX_VAR, list_nth(match->tlist, foreach_current_index(lc)));
	}
	return node;
}

/* The right operand as an expression on one column of the row, or NULL. */
static Expr *
row_operand(AnyMatch *match, Node *test)
{
	List *operands = is_opclause(test) ? ((OpExpr *) test)->args : NIL;
	Node *row;

	if (list_length(operands) != 2 || sj_subplans_in(test) != NIL ||
		bms_overlap_list(sj_params_in(match->site->stmt, linitial(operands)),
						 match->subplan->paramIds) ||
		sj_columns_in(lsecond(operands), SJ_ANY_VARNO) != NULL)
		return NULL;

	row = as_scanned_row(lsecond(operands), match);
	if (bms_membership(sj_columns_in(row, INDEX_VAR)) != BMS_SINGLETON ||
		contain_nonstrict_functions(row))
		return NULL;
	return (Expr *) row;
}

/*
 * The testexpr has a test for each column; one mismatch rejects a row.  If it
 * has more, an operator's function was inlined, and they are not independent.
 */
static List *
column_tests(const SubPlan *subplan)
{
	Node *test = subplan->testexpr;

	if ((subplan->subLinkType == ANY_SUBLINK ? is_andclause(test)
											 : is_orclause(test)) &&
		list_length(((BoolExpr *) test)->args) ==
			list_length(subplan->paramIds))
		return ((BoolExpr *) test)->args;
	return list_make1(test);
}

/*
 * Stock evaluates the first column's test on every row, but the others only if
 * that leaves the result open.  So those must be unable to fail.
 */
static SjLookupKey *
match_key(AnyMatch *match, OpExpr *test, bool first)
{
	Expr *row = row_operand(match, (Node *) test);
	SjLookupKey *key;
	Node *left;

	if (row == NULL)
		return NULL;
	key = sj_make_lookup_key(test,
							 match->subplan->subLinkType == ANY_SUBLINK
								 ? test->opno
								 : get_negator(test->opno),
							 SJ_RIGHT, SJ_NULL_MATCHES_ALL);
	if (key == NULL ||
		(!first && !sj_key_may_go_first(match->site, key, test, false)))
		return NULL;

	left = (Node *) key->outer_value;
	key->row_value = row;
	key->outer_value = (Expr *) (sj_expr_can_fail(match->site->stmt, left)
									 ? pass_columns(left, match)
									 : pass_value(match, left));
	return key;
}

static SjLookupSpec
match_tests(AnyMatch *match, bool correlated)
{
	List *tests = column_tests(match->subplan);
	SjLookupSpec spec = {
		.kind = SJ_LOOKUP_ANY, .handed_param = -1, .filter_key = -1};
	Expr *row;
	ListCell *lc;

	foreach (lc, tests)
	{
		SjLookupKey *key =
			list_length(spec.keys) < SJ_MAX_LOOKUP_KEYS
				? match_key(match, lfirst(lc),
							!correlated && lc == list_head(tests))
				: NULL;

		if (key != NULL)
			spec.keys = lappend(spec.keys, key);
	}
	if (match->passed != NIL)
		spec.handed_param = match->first_param;

	for (int i = 1; i <= list_length(match->subplan->paramIds); i++)
		spec.columns = lappend_int(spec.columns, i);

	if (spec.keys == NIL && list_length(spec.columns) == 1 &&
		(row = row_operand(match, match->subplan->testexpr)) != NULL &&
		sj_choose_witness(&spec, (OpExpr *) match->subplan->testexpr, SJ_RIGHT,
						  row, match->subplan->subLinkType == ANY_SUBLINK))
	{
		spec.witness_output = 1;
		spec.picks_nulls = true;
	}
	return spec;
}

/* Add the parameters to the statement, for all copies of the SubPlan to use. */
static void
reserve_params(const AnyMatch *match, SjLookupSpec *spec)
{
	SjLookupPass *pass = match->site->pass;
	LeftParams *reserved = palloc(sizeof(LeftParams));
	ListCell *lc;

	*reserved = (LeftParams){.plan_id = match->subplan->plan_id,
							 .tlist = match->tlist,
							 .first_param = match->first_param,
							 .own_args = list_length(match->subplan->parParam),
							 .encoded = sj_encode_lookup(spec)};
	pass->left_params = lappend(pass->left_params, reserved);
	foreach (lc, match->passed)
		pass->stmt->paramExecTypes =
			lappend_oid(pass->stmt->paramExecTypes, exprType(lfirst(lc)));
}

static const LeftParams *
find_params(const SjLookupPass *pass, int plan_id)
{
	const Plan *plan = sj_subplan_tree(pass->stmt, plan_id);
	const CustomScan *lookup = (const CustomScan *) plan;
	ListCell *lc;

	if (!IsA(plan, CustomScan) || lookup->methods != &sj_lookup_methods ||
		sj_decode_lookup(lookup).handed_param < 0)
		return NULL;

	foreach (lc, pass->left_params)
	{
		if (((LeftParams *) lfirst(lc))->plan_id == plan_id)
			return lfirst(lc);
	}
	return NULL;
}

/*
 * Have a SubPlan pass the left values, if its subquery's lookup wants them.
 *
 * A plan may hold several copies of a SubPlan, as for each partition, and they
 * share the subquery.  A copy that would have another key passes no values, and
 * for it the lookup returns all rows.  One that passes them cannot be hashed.
 */
bool
sj_pass_left_values(const SjLookupSite *site, SubPlan *subplan)
{
	const LeftParams *reserved = find_params(site->pass, subplan->plan_id);
	SjLookupSpec wanted;
	AnyMatch match;

	if (reserved == NULL ||
		list_length(subplan->parParam) != reserved->own_args ||
		sj_skipping_shows(site->stmt, subplan->testexpr))
		return false;

	match = (AnyMatch){site, subplan, reserved->tlist, reserved->first_param};
	wanted = match_tests(&match, reserved->own_args > 0);
	if (!equal(sj_encode_lookup(&wanted), reserved->encoded))
		return false;

	subplan->useHashTable = false;
	subplan->args = list_concat_copy(subplan->args, match.passed);
	subplan->parParam = list_copy(subplan->parParam);
	for (int i = 0; i < list_length(match.passed); i++)
		subplan->parParam =
			lappend_int(subplan->parParam, match.first_param + i);
	return true;
}

/* What is computed from each row as it is kept. */
static Node *
compared_values(const SjLookupSpec *spec)
{
	List *values = NIL;
	ListCell *lc;

	foreach (lc, spec->keys)
		values = lappend(values, ((SjLookupKey *) lfirst(lc))->row_value);
	return (Node *) values;
}

/* The site is the top of the subquery. */
SjVerdict
sj_attach_any_lookup(const SjLookupSite *site)
{
	PlannedStmt *stmt = site->stmt;
	Plan **slot = site->visit.slot;
	SubPlan *subplan =
		((SjSubplanCall *) linitial(site->visit.subplan->calls))->subplan;
	AnyMatch match = {site, subplan, (*slot)->targetlist,
					  list_length(stmt->paramExecTypes)};
	SjLookupSpec spec = match_tests(&match, false);
	SjLookupSpec asked = spec;
	SjKeeping keeping;

	Assert(subplan->parParam == NIL);
	if (match.passed == NIL && spec.witness == NULL)
		return SJ_REFUSE_NO_LOOKUP_KEY;
	if (sj_skipping_shows(site->stmt, subplan->testexpr))
		return SJ_REFUSE_VOLATILE;
	keeping = sj_judge_site(site, *slot, compared_values(&spec));
	if (keeping.verdict != SJ_ACCEPT)
		return keeping.verdict;

	spec.was_hashed = subplan->useHashTable;
	if ((keeping.calls_stable || !sj_find_quicker_source(site, &spec, slot)) &&
		spec.was_hashed)
		return SJ_REFUSE_SUBQUERY_HASHED;

	reserve_params(&match, &asked);
	spec.input_params = keeping.params;
	*slot = sj_wrap_in_lookup(site, *slot, &keeping, &spec);
	sj_pass_left_values(site, subplan);
	return SJ_ACCEPT;
}

/*
 * Let the scan that is a correlated IN's subquery use all its columns as keys.
 */
void
sj_offer_left_keys(SjLookupSite *site, SubPlan *subplan, Plan *input)
{
	PlannedStmt *stmt = site->stmt;
	AnyMatch match = {site, subplan, input->targetlist,
					  list_length(stmt->paramExecTypes)};
	SjLookupSpec spec;

	if (subplan->parParam == NIL || (subplan->subLinkType != ANY_SUBLINK &&
									 subplan->subLinkType != ALL_SUBLINK))
		return;
	spec = match_tests(&match, true);
	if (match.passed == NIL ||
		list_length(spec.keys) != list_length(subplan->paramIds) ||
		contain_mutable_functions(compared_values(&spec)) ||
		sj_skipping_shows(site->stmt, subplan->testexpr))
		return;

	reserve_params(&match, &spec);
	site->left_keys = spec.keys;
	site->handed_param = spec.handed_param;
}
