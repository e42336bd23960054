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
#include "common/compat.h"
#include "keyscan/plan/routes.h"
#include "keyscan/plan/subquery.h"
#include "plantree/access.h"
#include "plantree/exprs.h"
#include "plantree/hidden_rows.h"

/* Each route may be tried in vain, at some cost, before the scan goes on. */
#define MAX_ROUTES 3

/* A key costs as much as so many of the scan's rows. */
#define MIN_ROWS_PER_KEY 16

/* Enough for an equality and both ends of a range. */
#define MAX_KNOWN_PER_COLUMN 3

typedef struct RouteSearch
{
	Scan *scan;
	const SjScanNote *note;
	Oid table;
	bool hides_rows;
	SjVerdict refusal; /* why the last attempt at a cover failed */

	PlannedStmt *stmt;
	SjKeysSpec *spec;
	bool may_read_tables;
	SjSeekColumn seek; /* if set, the scan itself is to find the rows */
} RouteSearch;

typedef struct Cover
{
	List *arms;		   /* NIL if there is no cover */
	bool has_subquery; /* some arm has its keys from a SubPlan */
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
 * May the node compute this where the scan would not?  The result of an
 * InitPlan, or one of the node's values, is safe: the node waits for the qual
 * to compute it.
 */
bool
sj_keys_may_compute(Node *expr)
{
	return !sj_can_fail(NULL, expr) && !contain_mutable_functions(expr);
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
	AttrNumber column = sj_scanned_column(
		search->scan,
		negated ? (Node *) get_notclausearg(condition) : condition);

	if (column != 0)
		return make_term(column, BooleanEqualOperator, InvalidOid, -1,
						 makeBoolConst(!negated, false));

	if (IsA(condition, NullTest))
	{
		NullTest *test = (NullTest *) condition;

		column = sj_scanned_column(search->scan, (Node *) test->arg);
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

		column = sj_scanned_column(search->scan, list_nth(op->args, side));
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
	if (index->relam != BTREE_AM_OID)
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

static bool
is_subquery(SjKeySource source)
{
	return source.kind == SJ_KEYS_HASHED || source.kind == SJ_KEYS_TABLE;
}

/* All keys of all seeking routes are sorted together, so they have one type. */
static Cover
cover_by_seeks(RouteSearch *search, SjKeyArm *arm, List *terms)
{
	SjSeekColumn seek = search->seek;
	ListCell *lc;

	foreach (lc, terms)
	{
		SjKeyTerm *term = lfirst(lc);
		Oid left;
		Oid right;

		if (!OidIsValid(term->opno) ||
			strategy_in(search, seek.index, seek.position - 1, term) !=
				BTEqualStrategyNumber)
			continue;
		op_input_types(term->opno, &left, &right);
		if (!sj_can_seek_to(seek, right) ||
			(search->spec->seek_column != 0 &&
			 search->spec->seek_key_type != right))
			continue;

		search->spec->seek_column = seek.position;
		search->spec->seek_key_type = right;
		arm->terms = list_make1(term);
		arm->index = seek.index->indexoid;
		arm->seeks = true;
		return (Cover){list_make1(arm), is_subquery(arm->source)};
	}
	return no_cover;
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
	if (search->seek.index != NULL)
		return cover_by_seeks(search, arm, own);

	foreach (lc, search->note->rel->indexlist)
	{
		IndexOptInfo *index = lfirst(lc);
		int used;
		List *matched =
			match_index(search, index, all, list_length(own), &used);

		if ((used > best_used ||
			 (used == best_used && used > 0 &&
			  list_length(matched) > list_length(arm->terms))) &&
			sj_index_has_all_rows(index))
		{
			best_used = used;
			arm->index = index->indexoid;
			arm->terms = matched;
		}
	}

	foreach (lc, own)
	{
		SjKeyTerm *term = lfirst(lc);

		if (OidIsValid(term->opno))
			term->partitions = sj_partitioned_by(search->note, term->column,
												 term->opno, term->collation);
		if (term->partitions != NIL)
			arm->terms = lappend(arm->terms, term);
	}

	if (arm->terms == NIL)
		return no_cover;
	return (Cover){list_make1(arm), is_subquery(source)};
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
		AttrNumber column = sj_scanned_column(search->scan, linitial(op->args));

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
	AttrNumber column = sj_scanned_column(search->scan, linitial(test->args));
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
	arm->seeks = search->seek.index != NULL;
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

/*
 * The keys are columns of the rows that meet the table's conditions.  Only its
 * policy may search its index, or the work would tell of hidden rows' values.
 */
static SjKeySource
table_source(const RouteSearch *outer, const SjKeyTable *table, int plan_id)
{
	Index relid = table->scan->scanrelid;
	RouteSearch search = {table->scan, table->note,
						  rt_fetch(relid, outer->stmt->rtable)->relid,
						  sj_scan_sees_hidden_rows(outer->stmt, relid)};
	SjKeySource source = {SJ_KEYS_TABLE, make_ands_explicit(table->conditions),
						  plan_id, relid};
	Cover cover = cover_terms(
		&search, (SjKeySource){SJ_KEYS_NONE},
		add_known_terms(&search, NIL,
						search.hides_rows ? table->policy : table->conditions),
		NIL);

	if (cover.arms != NIL)
	{
		source.terms = ((SjKeyArm *) linitial(cover.arms))->terms;
		source.index = ((SjKeyArm *) linitial(cover.arms))->index;
	}
	return source;
}

/* A whole table has too many keys, unless it is much the smaller one. */
static Cover
cover_by_table(RouteSearch *search, Node *test, SubPlan *subplan, List *known)
{
	ListCell *lc;

	search->refusal = SJ_REFUSE_KEYS_NOT_SEPARABLE;
	if (!search->may_read_tables)
		return no_cover;

	foreach (lc, sj_find_key_tables(search->stmt, test, subplan,
									search->spec->values))
	{
		const SjKeyTable *table = lfirst(lc);
		SjKeySource source = table_source(search, table, subplan->plan_id);
		List *terms = NIL;
		Cover cover;
		ListCell *cell;

		if (table->conditions == NIL && !search->spec->forced &&
			table->note->rel->tuples * MIN_ROWS_PER_KEY >
				search->note->rel->tuples)
			continue;
		foreach (cell, table->links)
		{
			const SjKeyLink *link = lfirst(cell);
			AttrNumber column = sj_scanned_column(search->scan, link->outer);

			if (column == 0 || list_length(terms) == INDEX_MAX_KEYS)
				continue;
			terms =
				lappend(terms, make_term(column, link->opno, link->collation,
										 list_length(terms), NULL));
			source.columns = lappend_int(source.columns, link->inner);
		}
		if (terms != NIL &&
			(cover = cover_terms(search, source, terms, known)).arms != NIL)
			return cover;
	}
	return no_cover;
}

/* A hash table that is also searched by a value has the keys of all values. */
static Cover
cover_by_subplan(RouteSearch *search, Node *test, List *known)
{
	SubPlan *subplan = sj_tested_subplan(test);
	bool has_value = false;
	Cover cover = no_cover;
	ListCell *lc;

	if (!subplan->useHashTable)
		return cover_by_table(search, test, subplan, known);

	foreach (lc, make_ands_implicit((Expr *) subplan->testexpr))
		has_value |=
			is_same_for_all_rows(linitial(lfirst_node(OpExpr, lc)->args));
	if (has_value)
		cover = cover_by_table(search, test, subplan, known);
	return cover.arms != NIL ? cover
							 : cover_by_hash_table(search, subplan, known);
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
	if (sj_tested_subplan(condition) != NULL)
		return cover_by_subplan(search, condition, known);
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
 *
 * This fills in spec->routes.  Unless "fetching" accepts, they must all seek.
 */
SjVerdict
sj_find_key_routes(PlannedStmt *stmt, const SjVisit *visit, SjVerdict fetching,
				   SjKeysSpec *spec)
{
	Scan *scan = (Scan *) visit->plan;
	const SjScanNote *note = sj_scan_note(stmt, scan->scanrelid);
	RouteSearch search = {scan,
						  note,
						  rt_fetch(scan->scanrelid, stmt->rtable)->relid,
						  sj_scan_sees_hidden_rows(stmt, scan->scanrelid),
						  .stmt = stmt,
						  .spec = spec,
						  .may_read_tables = bms_is_empty(visit->varying)};
	bool has_policy = sj_rel_has_policy(note->root, note->rel);
	List *trusted = sj_with_value_params(
		search.hides_rows
			? policy_conditions(note)
			: list_concat_copy(scan->plan.qual, sj_recheck_qual(&scan->plan)),
		spec->values);
	Bitmapset *of_policies = has_policy ? subplan_ids((Node *) trusted) : NULL;
	List *known = add_known_terms(&search, NIL, trusted);
	SjSeekColumn seek = sj_seek_column(&scan->plan, note->rel);
	ListCell *lc;

	foreach (lc, (List *) sj_with_value_params(scan->plan.qual, spec->values))
	{
		Cover cover = no_cover;

		if (list_length(spec->routes) == MAX_ROUTES ||
			!contain_subplans(lfirst(lc)))
			continue;
		if (has_policy && !bms_is_subset(subplan_ids(lfirst(lc)), of_policies))
		{
			search.refusal = SJ_REFUSE_KEYS_UNDER_POLICY;
			continue;
		}

		search.seek = seek;
		if (seek.index != NULL)
			cover = cover_condition(&search, lfirst(lc), known);
		search.seek = (SjSeekColumn){0};
		if (!cover.has_subquery)
		{
			cover = cover_condition(&search, lfirst(lc), known);
			if (cover.has_subquery && fetching != SJ_ACCEPT)
				cover = refuse(&search, fetching);
		}
		if (cover.has_subquery)
			spec->routes = lappend(spec->routes, cover.arms);
	}
	return spec->routes != NIL ? SJ_ACCEPT : search.refusal;
}
