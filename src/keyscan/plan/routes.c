/*
 * routes.c
 *		Finds the ways in which keys could lead to the rows of a scan.
 *
 * A route *covers* a condition if it finds every row on which that is true.  An
 * OR needs all of its arms covered, and an AND any one.  It may find other rows
 * too, since each must still pass the whole qual.
 *
 * A term is *known* within an AND if another part of that AND demands it.  It
 * may then narrow the index probes of any arm inside.
 */
#include "postgres.h"

#include "access/nbtree.h"
#include "catalog/pg_am.h"
#include "catalog/pg_class.h"
#include "catalog/pg_operator.h"
#include "catalog/pg_type.h"
#include "miscadmin.h"
#include "nodes/makefuncs.h"
#include "nodes/nodeFuncs.h"
#include "optimizer/clauses.h"
#include "optimizer/optimizer.h"
#include "parser/parsetree.h"
#include "utils/lsyscache.h"

#include "analyze/equality.h"
#include "analyze/fallible.h"
#include "analyze/policies.h"
#include "analyze/shapes.h"
#include "analyze/tables.h"
#include "common/compat.h"
#include "keyscan/plan/routes.h"
#include "nodes/keyscan.h"
#include "plantree/exprs.h"
#include "plantree/hidden_rows.h"

/* Each route may be tried in vain, at some cost, before the scan goes on. */
#define MAX_ROUTES 3

/* Enough for an equality and both ends of a range. */
#define MAX_KNOWN_PER_COLUMN 3

typedef struct RouteSearch
{
	Scan *scan;
	const SjScanNote *note;
	Oid table;
	bool hides_rows;
	SjVerdict refusal; /* why the last attempt at a cover failed */
	bool bounds_hold;  /* sj_bounds_hold() has said so */
} RouteSearch;

typedef struct Cover
{
	List *arms;		   /* NIL if there is no cover */
	bool has_subquery; /* some arm has its keys from a hashed SubPlan */
} Cover;

static const Cover no_cover = {0};

static Cover cover_condition(RouteSearch *search, Node *condition, List *known);

static Cover
refuse(RouteSearch *search, SjVerdict verdict)
{
	search->refusal = verdict;
	return no_cover;
}

/*
 * May the node compute this where the scan would not?  A stable function may
 * give another value after each row that is returned, as between two FETCHes.
 * An InitPlan's result is safe, since the node waits for the qual to run it.
 */
bool
sj_keys_may_compute(Node *expr)
{
	return !sj_can_fail(NULL, expr) && !contain_mutable_functions(expr);
}

/* The column of the table that an expression of the scan is, or zero. */
static AttrNumber
column_of(const RouteSearch *search, Node *expr)
{
	Var *var = (Var *) sj_without_relabel(expr);

	if (IsA(var, Var) && var->varno == INDEX_VAR)
		var =
			(Var *) list_nth_node(
				TargetEntry, castNode(IndexOnlyScan, search->scan)->indextlist,
				var->varattno - 1)
				->expr;
	return IsA(var, Var) ? Max(var->varattno, 0) : 0;
}

static bool
is_same_for_all_rows(Node *expr)
{
	return !contain_var_clause(expr) && !contain_subplans(expr);
}

static SjKeyTerm *
make_term(AttrNumber column, Oid opno, Oid collation, int field, Node *value)
{
	SjKeyTerm *term = palloc(sizeof(SjKeyTerm));

	*term = (SjKeyTerm){column, opno, collation, field, (Expr *) value};
	return term;
}

/* A comparison of a column with one value, or NULL. */
static SjKeyTerm *
as_term(const RouteSearch *search, Node *condition)
{
	OpExpr *op = (OpExpr *) condition;
	bool negated = is_notclause(condition);
	AttrNumber column = column_of(
		search, negated ? (Node *) get_notclausearg(condition) : condition);

	if (column != 0)
		return make_term(column, BooleanEqualOperator, InvalidOid, -1,
						 makeBoolConst(!negated, false));

	if (IsA(condition, NullTest))
	{
		NullTest *test = (NullTest *) condition;

		column = column_of(search, (Node *) test->arg);
		return column != 0 && test->nulltesttype == IS_NULL && !test->argisrow
				   ? make_term(column, InvalidOid, InvalidOid, -1, NULL)
				   : NULL;
	}

	if (!is_opclause(condition) || list_length(op->args) != 2)
		return NULL;
	for (int side = 0; side < 2; side++)
	{
		Node *value = list_nth(op->args, 1 - side);
		Oid opno = side == 0 ? op->opno : get_commutator(op->opno);

		column = column_of(search, list_nth(op->args, side));
		if (column != 0 && OidIsValid(opno) && is_same_for_all_rows(value))
			return make_term(column, opno, op->inputcollid, -1, value);
	}
	return NULL;
}

/* The operator will meet the index entries of any row, hidden ones included. */
static SjVerdict
judge_term(const RouteSearch *search, const SjKeyTerm *term)
{
	if (!OidIsValid(term->opno))
		return SJ_ACCEPT;
	if (!op_strict(term->opno) ||
		sj_key_can_fail(term->opno, InvalidOid, InvalidOid) ||
		op_volatile(term->opno) != PROVOLATILE_IMMUTABLE)
		return SJ_REFUSE_NO_INDEX_FOR_KEYS;
	if (search->hides_rows && !get_func_leakproof(get_opcode(term->opno)))
		return SJ_REFUSE_LEAKY_COMPARISON;
	return sj_keys_may_compute((Node *) term->value)
			   ? SJ_ACCEPT
			   : SJ_REFUSE_UNSETTLED_VALUE;
}

static List *
safe_terms(RouteSearch *search, List *terms)
{
	List *safe = NIL;
	ListCell *lc;

	foreach (lc, terms)
	{
		SjVerdict verdict = judge_term(search, lfirst(lc));

		if (verdict == SJ_ACCEPT)
			safe = lappend(safe, lfirst(lc));
		else
			search->refusal = verdict;
	}
	return safe;
}

/* Does the index find just the entries for which the operator is true? */
static bool
agrees_with_index(const RouteSearch *search, const SjKeyTerm *term, Oid family)
{
	Oid type = get_atttype(search->table, term->column);
	Oid left;
	Oid right;

	op_input_types(term->opno, &left, &right);
	if (left != ANYENUMOID)
		type = InvalidOid;
	return OidIsValid(get_opfamily_proc(family, left, right, BTORDER_PROC)) &&
		   sj_trust_stand_in(term->opno, term->collation, type, type, family) >=
			   (search->hides_rows ? SJ_TRUST_HIDDEN_ROWS
								   : SJ_TRUST_VISIBLE_ROWS);
}

/* Its btree strategy in a column of an index, or zero.  IS NULL is equality. */
static int
strategy_in(const RouteSearch *search, const IndexOptInfo *index, int position,
			const SjKeyTerm *term)
{
	Oid collation = index->indexcollations[position];
	Oid family = index->opfamily[position];

	if (index->indexkeys[position] != term->column)
		return 0;
	if (!OidIsValid(term->opno))
		return BTEqualStrategyNumber;
	if ((OidIsValid(collation) && collation != term->collation) ||
		!agrees_with_index(search, term, family))
		return 0;
	return get_op_opfamily_strategy(term->opno, family);
}

/* A partial index's predOK may rest on join clauses, which the scan omits. */
static bool
has_all_rows(const IndexOptInfo *index)
{
	return index->indpred == NIL ||
		   (index->predOK &&
			predicate_implied_by(index->indpred, index->rel->baserestrictinfo,
								 false));
}

/*
 * Copies of the terms that narrow a search of the index, with index_column set.
 * The list begins with the arm's own terms; *own_used says how many of those
 * do.
 */
static List *
match_index(const RouteSearch *search, const IndexOptInfo *index, List *terms,
			int own, int *own_used)
{
	List *matched = NIL;
	Bitmapset *used = NULL;
	bool pinned = true;

	*own_used = 0;
	if (index->relam != BTREE_AM_OID || index->hypothetical)
		return NIL;

	for (int i = 0; i < index->nkeycolumns && pinned; i++)
	{
		ListCell *lc;

		pinned = false;
		foreach (lc, terms)
		{
			int strategy = strategy_in(search, index, i, lfirst(lc));
			SjKeyTerm *copy;

			if (strategy == 0)
				continue;
			copy = memcpy(palloc(sizeof(SjKeyTerm)), lfirst(lc),
						  sizeof(SjKeyTerm));
			copy->index_column = i + 1;
			matched = lappend(matched, copy);
			if (foreach_current_index(lc) < own)
				used = bms_add_member(used, foreach_current_index(lc));
			pinned |= strategy == BTEqualStrategyNumber;
		}
	}
	*own_used = bms_num_members(used);
	return matched;
}

/* Not under a nondeterministic collation, which the hash of a name ignores. */
static bool
may_prune_by(RouteSearch *search, const SjKeyTerm *term)
{
	if (!bms_is_member(term->column, search->note->partition_keys) ||
		(OidIsValid(term->collation) &&
		 !get_collation_isdeterministic(term->collation)))
		return false;
	search->bounds_hold = search->bounds_hold || sj_bounds_hold(search->table);
	return search->bounds_hold;
}

/*
 * Choose the index that tests most of the terms.  Those that are known from the
 * conditions around may fill its other columns.
 */
static Cover
cover_terms(RouteSearch *search, SjKeySource source, List *terms, List *known)
{
	SjKeyArm *arm = palloc0(sizeof(SjKeyArm));
	List *own;
	List *all;
	int best_used = 0;
	ListCell *lc;

	search->refusal = SJ_REFUSE_NO_INDEX_FOR_KEYS;
	own = safe_terms(search, terms);
	all = list_concat_copy(own, known);
	arm->source = source;

	foreach (lc, search->note->rel->indexlist)
	{
		IndexOptInfo *index = lfirst(lc);
		int used;
		List *matched =
			match_index(search, index, all, list_length(own), &used);

		if ((used > best_used ||
			 (used == best_used && used > 0 &&
			  list_length(matched) > list_length(arm->terms))) &&
			has_all_rows(index))
		{
			best_used = used;
			arm->index = index->indexoid;
			arm->terms = matched;
		}
	}

	foreach (lc, own)
		if (may_prune_by(search, lfirst(lc)))
			arm->terms = lappend(arm->terms, lfirst(lc));

	if (arm->terms == NIL)
		return no_cover;
	return (Cover){list_make1(arm), source.kind == SJ_KEYS_HASHED};
}

/* The SubPlan's hash table has a column for each comparison's right operand. */
static Cover
cover_by_hash_table(RouteSearch *search, SubPlan *subplan, List *known)
{
	List *terms = NIL;
	ListCell *lc;

	foreach (lc, make_ands_implicit((Expr *) subplan->testexpr))
	{
		OpExpr *op = lfirst_node(OpExpr, lc);
		AttrNumber column = column_of(search, linitial(op->args));

		if (column != 0)
			terms = lappend(terms, make_term(column, op->opno, op->inputcollid,
											 foreach_current_index(lc), NULL));
	}
	return cover_terms(
		search, (SjKeySource){SJ_KEYS_HASHED, .plan_id = subplan->plan_id},
		terms, known);
}

static Cover
cover_array_test(RouteSearch *search, ScalarArrayOpExpr *test, List *known)
{
	AttrNumber column = column_of(search, linitial(test->args));
	Node *array = lsecond(test->args);

	if (column == 0 || !test->useOr || !is_same_for_all_rows(array))
		return refuse(search, SJ_REFUSE_NO_INDEX_FOR_KEYS);
	if (!sj_keys_may_compute(array))
		return refuse(search, SJ_REFUSE_UNSETTLED_VALUE);

	return cover_terms(
		search, (SjKeySource){SJ_KEYS_ARRAY, (Expr *) array},
		list_make1(make_term(column, test->opno, test->inputcollid, 0, NULL)),
		known);
}

static Cover
cover_constant_condition(RouteSearch *search, Node *condition)
{
	SjKeyArm *arm = palloc0(sizeof(SjKeyArm));

	if (!sj_keys_may_compute(condition))
		return refuse(search, SJ_REFUSE_UNSETTLED_VALUE);
	arm->source = (SjKeySource){SJ_KEYS_CONDITION, (Expr *) condition};
	return (Cover){list_make1(arm)};
}

static int
count_terms(List *terms, AttrNumber column)
{
	int count = 0;
	ListCell *lc;

	foreach (lc, terms)
		count += ((SjKeyTerm *) lfirst(lc))->column == column ? 1 : 0;
	return count;
}

/* Every arm looks through these, so only a few are kept for each column. */
static List *
add_known_terms(RouteSearch *search, List *known, List *conjuncts)
{
	ListCell *lc;

	known = list_copy(known);
	foreach (lc, conjuncts)
	{
		SjKeyTerm *term = as_term(search, lfirst(lc));

		CHECK_FOR_INTERRUPTS();
		if (term != NULL &&
			count_terms(known, term->column) < MAX_KNOWN_PER_COLUMN &&
			judge_term(search, term) == SJ_ACCEPT)
			known = lappend(known, term);
	}
	return known;
}

/* A subquery is preferred: the rest of an AND is seldom as selective. */
static Cover
cover_and(RouteSearch *search, List *conjuncts, List *known)
{
	Cover best = no_cover;
	ListCell *lc;

	known = add_known_terms(search, known, conjuncts);
	foreach (lc, conjuncts)
	{
		Cover cover;

		if (best.arms != NIL && !contain_subplans(lfirst(lc)))
			continue;
		cover = cover_condition(search, lfirst(lc), known);
		if (cover.has_subquery)
			return cover;
		if (best.arms == NIL)
			best = cover;
	}
	return best;
}

static Cover
cover_or(RouteSearch *search, List *arms, List *known)
{
	Cover all = no_cover;
	ListCell *lc;

	foreach (lc, arms)
	{
		Cover cover = cover_condition(search, lfirst(lc), known);

		if (cover.arms == NIL)
			return no_cover;
		all.arms = list_concat(all.arms, cover.arms);
		all.has_subquery |= cover.has_subquery;
	}
	return all;
}

static Cover
cover_condition(RouteSearch *search, Node *condition, List *known)
{
	SjKeyTerm *term;

	check_stack_depth();
	CHECK_FOR_INTERRUPTS();
	if (is_same_for_all_rows(condition))
		return cover_constant_condition(search, condition);
	if (is_orclause(condition))
		return cover_or(search, ((BoolExpr *) condition)->args, known);
	if (is_andclause(condition))
		return cover_and(search, ((BoolExpr *) condition)->args, known);
	if (IsA(condition, BooleanTest) &&
		((BooleanTest *) condition)->booltesttype == IS_TRUE)
		return cover_condition(
			search, (Node *) ((BooleanTest *) condition)->arg, known);
	if (IsA(condition, SubPlan) && ((SubPlan *) condition)->useHashTable)
		return cover_by_hash_table(search, (SubPlan *) condition, known);
	if (contain_subplans(condition))
		return refuse(search, is_notclause(condition)
								  ? SJ_ACCEPT
								  : SJ_REFUSE_KEYS_NOT_SEPARABLE);
	if (IsA(condition, ScalarArrayOpExpr))
		return cover_array_test(search, (ScalarArrayOpExpr *) condition, known);

	term = as_term(search, condition);
	if (term == NULL)
		return refuse(search, SJ_REFUSE_NO_INDEX_FOR_KEYS);
	return cover_terms(search, (SjKeySource){SJ_KEYS_NONE}, list_make1(term),
					   known);
}

/*
 * Conditions with a security_level below this come from the table's policies.
 * In a write through a security-barrier view, which any user can create, the
 * view's conditions have a level between those and the statement's.
 */
static Index
first_untrusted_level(const PlannerInfo *root)
{
	ListCell *lc;

	if (root->parse->commandType != CMD_SELECT)
		foreach (lc, root->parse->rtable)
			if (lfirst_node(RangeTblEntry, lc)->relkind == RELKIND_VIEW)
				return Min(root->qual_security_level, 1);
	return root->qual_security_level;
}

/* The conditions of the table's policies, as the planner had them. */
static List *
policy_conditions(const SjScanNote *note)
{
	List *conditions = copyObject(
		sj_clauses_below_level(note->rel, first_untrusted_level(note->root)));

	fix_opfuncids((Node *) conditions);
	return conditions;
}

static Bitmapset *
subplan_ids(Node *expr)
{
	Bitmapset *ids = NULL;
	ListCell *lc;

	foreach (lc, sj_subplans_in(expr))
		ids = bms_add_member(ids, lfirst_node(SubPlan, lc)->plan_id);
	return ids;
}

/*
 * Whether keys are used depends on how many rows they find, hidden or not, and
 * EXPLAIN shows it.  So under a policy only the policy supplies keys and terms.
 * Core pushes no subquery of the statement into a security-barrier view.
 */
List *
sj_find_key_routes(PlannedStmt *stmt, Scan *scan, const SjScanNote *note,
				   SjVerdict *verdict)
{
	RouteSearch search = {scan, note,
						  rt_fetch(scan->scanrelid, stmt->rtable)->relid,
						  sj_scan_sees_hidden_rows(stmt, scan->scanrelid)};
	bool has_policy = sj_rel_has_policy(note->root, note->rel);
	List *trusted =
		search.hides_rows
			? policy_conditions(note)
			: list_concat_copy(scan->plan.qual, sj_recheck_qual(&scan->plan));
	Bitmapset *of_policies = has_policy ? subplan_ids((Node *) trusted) : NULL;
	List *known = add_known_terms(&search, NIL, trusted);
	List *routes = NIL;
	ListCell *lc;

	foreach (lc, scan->plan.qual)
	{
		Cover cover;

		if (list_length(routes) == MAX_ROUTES || !contain_subplans(lfirst(lc)))
			continue;
		cover =
			has_policy && !bms_is_subset(subplan_ids(lfirst(lc)), of_policies)
				? refuse(&search, SJ_REFUSE_KEYS_UNDER_POLICY)
				: cover_condition(&search, lfirst(lc), known);
		if (cover.has_subquery)
			routes = lappend(routes, cover.arms);
	}

	*verdict = routes != NIL ? SJ_ACCEPT : search.refusal;
	return routes;
}
