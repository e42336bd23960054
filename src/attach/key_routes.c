/*
 * key_routes.c
 *		Finds the ways in which keys could lead to the rows of a scan.
 *
 * A route *covers* a condition if it finds every row on which that is true.  An
 * OR needs all of its arms covered, and an AND any one.  The conditions are the
 * scan's own, and those that the planner has made semi joins of.
 */
#include "postgres.h"

#include "access/htup_details.h"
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
#include "utils/syscache.h"

#include "analyze/columns.h"
#include "analyze/conditions.h"
#include "analyze/fallible.h"
#include "analyze/query_level.h"
#include "attach/key_notes.h"
#include "attach/key_query.h"
#include "attach/key_routes.h"
#include "compat.h"
#include "settings.h"

/* Each further one would be tried with less of the budget. */
#define MAX_ROUTES 3

typedef struct Search
{
	PlannedStmt *stmt;
	Scan *scan;
	const SjScanNote *note;
	RangeTblEntry *table;
	bool in_worker;
	bool hides_rows;
	bool takes_hash_tables; /* even those that a query could do better than */
	bool passed_hash_table;
	List *seen;		   /* the SjKeyNotes of the scan's own conditions */
	SjVerdict refusal; /* the last */
} Search;

typedef struct Cover
{
	List *arms; /* NIL if there is no cover */
	bool exact; /* it finds no other rows */
	bool has_subquery;
} Cover;

static const Cover no_cover = {0};

static Cover cover_condition(Search *search, Node *condition, List *known);

static Cover
refuse(Search *search, SjVerdict verdict)
{
	search->refusal = verdict;
	return no_cover;
}

/* The column of the table that an expression of the scan is, or zero. */
static AttrNumber
column_of(const Search *search, Node *expr)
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
as_term(const Search *search, Node *condition)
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

/* The comparison will meet index entries, or bounds, of any row. */
static SjVerdict
judge_term(const Search *search, const SjKeyTerm *term)
{
	if (!OidIsValid(term->opno))
		return SJ_ACCEPT;
	if (!op_strict(term->opno) || sj_operator_can_fail(term->opno))
		return SJ_REFUSE_NO_INDEX_FOR_KEYS;
	if (search->hides_rows && !get_func_leakproof(get_opcode(term->opno)))
		return SJ_REFUSE_LEAKY_COMPARISON;
	return SJ_ACCEPT;
}

static List *
safe_terms(Search *search, List *terms)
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

/* Its btree strategy in a column of an index, or zero.  IS NULL is equality. */
static int
strategy_in(const IndexOptInfo *index, int position, const SjKeyTerm *term)
{
	Oid collation = index->indexcollations[position];

	if (index->indexkeys[position] != term->column)
		return 0;
	if (!OidIsValid(term->opno))
		return BTEqualStrategyNumber;
	if (OidIsValid(collation) && collation != term->collation)
		return 0;
	return get_op_opfamily_strategy(term->opno, index->opfamily[position]);
}

/*
 * The terms that narrow a search of the index, as copies that name its columns.
 * The first so many are the arm's own, and are counted.
 */
static List *
match_index(const IndexOptInfo *index, List *terms, int own, int *own_used)
{
	List *matched = NIL;
	Bitmapset *used = NULL;
	bool pinned = true;

	*own_used = 0;
	if (index->relam != BTREE_AM_OID || index->hypothetical ||
		(index->indpred != NIL && !index->predOK))
		return NIL;

	for (int i = 0; i < index->nkeycolumns && pinned; i++)
	{
		ListCell *lc;

		pinned = false;
		foreach (lc, terms)
		{
			int strategy = strategy_in(index, i, lfirst(lc));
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

/*
 * Choose the index that tests most of the terms.  Those that are known from the
 * conditions around may fill its other columns.
 */
static Cover
cover_terms(Search *search, SjKeySource source, List *terms, List *known)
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
		List *matched = match_index(index, all, list_length(own), &used);

		if (used > best_used ||
			(used == best_used && used > 0 &&
			 list_length(matched) > list_length(arm->terms)))
		{
			best_used = used;
			arm->index = index->indexoid;
			arm->terms = matched;
		}
	}

	foreach (lc, own)
		if (bms_is_member(((SjKeyTerm *) lfirst(lc))->column,
						  search->note->partition_keys))
			arm->terms = lappend(arm->terms, lfirst(lc));

	if (arm->terms == NIL)
		return no_cover;
	return (Cover){list_make1(arm), best_used == list_length(terms),
				   source.kind == SJ_KEYS_HASHED ||
					   source.kind == SJ_KEYS_QUERY};
}

/* Would it list every row of a table that has more rows than the scan's? */
static bool
lists_larger_table(const Search *search, const Query *query)
{
	const RangeTblEntry *table =
		list_length(query->rtable) == 1 ? linitial(query->rtable) : NULL;
	Node *filter = query->jointree->quals;
	HeapTuple tuple;
	double rows;

	if (table == NULL || table->rtekind != RTE_RELATION ||
		table->securityQuals != NIL || table->tablesample != NULL ||
		(filter != NULL && !IsA(filter, Const)))
		return false;

	tuple = SearchSysCache1(RELOID, ObjectIdGetDatum(table->relid));
	if (!HeapTupleIsValid(tuple))
		elog(ERROR, "cache lookup failed for relation %u", table->relid);
	rows = ((Form_pg_class) GETSTRUCT(tuple))->reltuples;
	ReleaseSysCache(tuple);
	return rows > search->note->rel->tuples;
}

static Cover
cover_by_query(Search *search, SjKeyNote *note, List *known)
{
	SjKeyQuery keys;
	List *terms = NIL;
	SjVerdict verdict;
	Cover cover;
	ListCell *lc;

	if (!sj_make_key_query(note->condition, &keys))
		return refuse(search, SJ_REFUSE_KEYS_NOT_SEPARABLE);

	foreach (lc, keys.correlations)
	{
		SjCorrelation *pair = lfirst(lc);
		ListCell *cell;

		foreach (cell, note->origins)
		{
			SjColumnOrigin *origin = lfirst(cell);

			if (origin->varno != pair->outer->varno ||
				origin->varattno != pair->outer->varattno ||
				origin->table != sj_key_table_mark(search->table))
				continue;
			terms = lappend(
				terms, make_term(sj_column_in(origin, search->table->relid),
								 pair->opno, pair->collation,
								 foreach_current_index(lc), NULL));
			break;
		}
	}

	cover = cover_terms(search, (SjKeySource){SJ_KEYS_QUERY}, terms, known);
	if (cover.arms == NIL)
		return cover;
	if (sj_feature_mode(SJ_KEYS_TO_INDEX) != SJ_MODE_FORCE &&
		lists_larger_table(search, keys.query))
		return refuse(search, SJ_REFUSE_MANY_KEYS);

	verdict = sj_make_key_source(search->stmt, keys.query, search->in_worker,
								 &note->param,
								 &((SjKeyArm *) linitial(cover.arms))->source);
	cover.exact &=
		keys.exact && list_length(terms) == list_length(keys.correlations);
	return verdict == SJ_ACCEPT ? cover : refuse(search, verdict);
}

/* Core's table has a column for the right operand of each comparison. */
static Cover
cover_by_hash_table(Search *search, SubPlan *subplan, List *known)
{
	List *comparisons = sj_conjuncts(subplan->testexpr);
	List *terms = NIL;
	Cover cover;
	ListCell *lc;

	foreach (lc, comparisons)
	{
		OpExpr *op = lfirst_node(OpExpr, lc);
		AttrNumber column = column_of(search, linitial(op->args));

		if (column != 0)
			terms = lappend(terms, make_term(column, op->opno, op->inputcollid,
											 foreach_current_index(lc), NULL));
	}

	cover = cover_terms(search,
						(SjKeySource){SJ_KEYS_HASHED, .id = subplan->plan_id},
						terms, known);
	cover.exact &= list_length(terms) == list_length(comparisons);
	return cover;
}

static bool
find_note(Node *node, void *context)
{
	Search *search = context;
	SjKeyNote *note;

	if (node == NULL)
		return false;
	if (!IsA(node, SubPlan))
		return expression_tree_walker(node, find_note, search);

	note = sj_key_note_of(search->note->root, (SubPlan *) node);
	if (note != NULL)
		search->seen = lappend(search->seen, note);
	return note != NULL;
}

/*
 * Core's hash table comes free once it is built.  But a query can use a fixed
 * part of the key to read fewer rows, and calls a stable function only once.
 */
static bool
is_slow_to_hash(const Search *search, SubPlan *subplan)
{
	Plan *plan = list_nth(search->stmt->subplans, subplan->plan_id - 1);
	ListCell *lc;

	foreach (lc, sj_conjuncts(subplan->testexpr))
		if (!contain_var_clause(linitial(lfirst_node(OpExpr, lc)->args)))
			return true;
	return IsA(plan, SeqScan) && contain_mutable_functions((Node *) plan->qual);
}

static Cover
cover_subquery(Search *search, Node *condition, List *known)
{
	SubPlan *subplan = (SubPlan *) condition;
	SjKeyNote *note = find_note(condition, search) ? llast(search->seen) : NULL;
	Cover hashed = no_cover;
	Cover queried;

	if (IsA(condition, SubPlan) && subplan->useHashTable)
	{
		hashed = cover_by_hash_table(search, subplan, known);
		if (search->takes_hash_tables || !is_slow_to_hash(search, subplan))
			return hashed;
	}

	queried = note != NULL ? cover_by_query(search, note, known) : no_cover;
	if (queried.arms == NIL)
		return hashed;
	search->passed_hash_table |= hashed.arms != NIL;
	return queried;
}

static Cover
cover_array_test(Search *search, ScalarArrayOpExpr *test, List *known)
{
	AttrNumber column = column_of(search, linitial(test->args));

	if (column == 0 || !test->useOr ||
		!is_same_for_all_rows(lsecond(test->args)))
		return refuse(search, SJ_REFUSE_NO_INDEX_FOR_KEYS);

	return cover_terms(
		search, (SjKeySource){SJ_KEYS_ARRAY, lsecond(test->args)},
		list_make1(make_term(column, test->opno, test->inputcollid, 0, NULL)),
		known);
}

static List *
plain_terms(Search *search, List *conjuncts)
{
	List *terms = NIL;
	ListCell *lc;

	foreach (lc, conjuncts)
	{
		SjKeyTerm *term = as_term(search, lfirst(lc));

		if (term != NULL && judge_term(search, term) == SJ_ACCEPT)
			terms = lappend(terms, term);
	}
	return terms;
}

/* A subquery is preferred: the rest of an AND tends to be flags and kinds. */
static Cover
cover_and(Search *search, List *conjuncts, List *known)
{
	Cover best = no_cover;
	ListCell *lc;

	known = list_concat_copy(known, plain_terms(search, conjuncts));
	foreach (lc, conjuncts)
	{
		Cover cover = cover_condition(search, lfirst(lc), known);

		if (best.arms == NIL || (cover.has_subquery && !best.has_subquery))
			best = cover;
	}
	best.exact = false;
	return best;
}

static Cover
cover_or(Search *search, List *arms, List *known)
{
	Cover all = {.exact = true};
	ListCell *lc;

	foreach (lc, arms)
	{
		Cover cover = cover_condition(search, lfirst(lc), known);

		if (cover.arms == NIL)
			return no_cover;
		all.arms = list_concat(all.arms, cover.arms);
		all.exact &= cover.exact;
		all.has_subquery |= cover.has_subquery;
	}
	return all;
}

static Cover
cover_condition(Search *search, Node *condition, List *known)
{
	SjKeyTerm *term;

	check_stack_depth();
	if (is_same_for_all_rows(condition))
	{
		SjKeyArm *arm = palloc0(sizeof(SjKeyArm));

		arm->source = (SjKeySource){SJ_KEYS_GATE, condition};
		return (Cover){list_make1(arm), true};
	}
	if (is_orclause(condition))
		return cover_or(search, ((BoolExpr *) condition)->args, known);
	if (is_andclause(condition))
		return cover_and(search, ((BoolExpr *) condition)->args, known);
	if (contain_subplans(condition))
		return cover_subquery(search, condition, known);
	if (IsA(condition, ScalarArrayOpExpr))
		return cover_array_test(search, (ScalarArrayOpExpr *) condition, known);

	term = as_term(search, condition);
	if (term == NULL)
		return refuse(search, SJ_REFUSE_NO_INDEX_FOR_KEYS);
	return cover_terms(search, (SjKeySource){SJ_KEYS_NONE}, list_make1(term),
					   known);
}

static List *
add_route(List *routes, Cover cover, int proved, bool is_whole_filter)
{
	SjKeyRoute *route;

	if (!cover.has_subquery || list_length(routes) == MAX_ROUTES)
		return routes;

	route = palloc(sizeof(SjKeyRoute));
	*route =
		(SjKeyRoute){cover.arms, cover.exact ? proved : -1, is_whole_filter};
	return lappend(routes, route);
}

static bool
is_flat_or(Node *condition)
{
	ListCell *lc;

	if (!is_orclause(condition))
		return false;
	foreach (lc, ((BoolExpr *) condition)->args)
		if (is_andclause(lfirst(lc)))
			return false;
	return true;
}

/* A query may prove too dear, and then the hash table still serves. */
static List *
add_routes_of_condition(Search *search, List *routes, int position, List *known)
{
	List *quals = search->scan->plan.qual;
	Node *condition = sj_normalize_condition(list_nth(quals, position));
	List *others = list_delete_nth_cell(list_copy(quals), position);
	bool is_whole_filter =
		others == NIL && condition == linitial(quals) && is_flat_or(condition);

	/* The others would be compiled anew, and a SubPlan must have one state. */
	int proved = contain_subplans((Node *) others) ? -1 : position;

	search->takes_hash_tables = search->passed_hash_table = false;
	routes = add_route(routes, cover_condition(search, condition, known),
					   proved, is_whole_filter);
	if (!search->passed_hash_table)
		return routes;

	search->takes_hash_tables = true;
	return add_route(routes, cover_condition(search, condition, known), proved,
					 is_whole_filter);
}

static List *
index_conditions(const Scan *scan)
{
	if (IsA(scan, IndexScan))
		return ((const IndexScan *) scan)->indexqualorig;
	if (IsA(scan, IndexOnlyScan))
		return ((const IndexOnlyScan *) scan)->recheckqual;
	if (IsA(scan, BitmapHeapScan))
		return ((const BitmapHeapScan *) scan)->bitmapqualorig;
	return NIL;
}

List *
sj_find_key_routes(PlannedStmt *stmt, Scan *scan, const SjScanNote *note,
				   bool in_worker, SjVerdict *verdict)
{
	Search search = {stmt, scan, note, rt_fetch(scan->scanrelid, stmt->rtable),
					 in_worker};
	List *quals = scan->plan.qual;
	List *required = sj_required_key_notes(sj_key_table_mark(search.table));
	List *routes = NIL;
	List *known;
	ListCell *lc;

	*verdict = SJ_ACCEPT;
	if (required == NIL && !contain_subplans((Node *) quals))
		return NIL;

	search.hides_rows = sj_scan_sees_hidden_rows(stmt, scan->scanrelid);
	known =
		plain_terms(&search, list_concat_copy(quals, index_conditions(scan)));

	foreach (lc, quals)
		if (contain_subplans(lfirst(lc)))
			routes = add_routes_of_condition(&search, routes,
											 foreach_current_index(lc), known);

	foreach (lc, list_difference_ptr(required, search.seen))
		routes = add_route(routes, cover_by_query(&search, lfirst(lc), known),
						   -1, false);

	if (routes == NIL)
		*verdict = search.refusal;
	return routes;
}
