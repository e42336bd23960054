/*
 * unique_keys.c
 *		Which tables of a join contribute one row, given some values.
 *
 * A table is identified once each column of a unique key is fixed: it is one of
 * the given values, or a condition equates it with tables identified before.
 * Whether unique keys hold for a snapshot is asked later, in
 * planner/snapshot.c.
 */
#include "postgres.h"

#include "access/htup_details.h"
#include "catalog/pg_class.h"
#include "catalog/pg_index.h"
#include "catalog/pg_inherits.h"
#include "miscadmin.h"
#include "nodes/nodeFuncs.h"
#include "parser/parsetree.h"
#include "utils/lsyscache.h"
#include "utils/syscache.h"

#include "analyze/equality.h"
#include "analyze/join_graph.h"
#include "analyze/not_null.h"
#include "analyze/shapes.h"
#include "analyze/statistics.h"
#include "analyze/tables.h"
#include "analyze/unique_keys.h"
#include "common/compat.h"

/* A column that has one value, not NULL, once some tables have a row each. */
typedef struct FixedColumn
{
	const Var *var;
	Oid equality; /* what "one value" means */
	Oid collation;
	Bitmapset *given; /* those tables */
} FixedColumn;

typedef struct UniqueSearch
{
	SjQueryLevel *level;
	List *columns; /* FixedColumn */
	Bitmapset *identified;
	bool guess; /* statistics will do instead of a constraint */
} UniqueSearch;

/* What has been found out about a subquery. */
typedef struct UniqueAnswer
{
	List *question; /* an OID list for each fixed output */
	bool guess;
	bool identified;
} UniqueAnswer;

/* Each way down to a shared CTE could fix other outputs of it. */
#define MAX_ANSWERS 32

static void identify_tables(UniqueSearch *search, const Bitmapset *among);

static void
fix_column(UniqueSearch *search, const Var *var, Oid equality, Oid collation,
		   Bitmapset *given)
{
	FixedColumn *column = palloc(sizeof(FixedColumn));

	*column = (FixedColumn){var, equality, collation, given};
	search->columns = lappend(search->columns, column);
}

/*
 * Take in "column = expression" for a column of these tables.  An equality that
 * is not immutable can match two values, as timestamp with timestamptz does.
 */
static void
add_equality(UniqueSearch *search, Node *condition, const Bitmapset *tables,
			 const Bitmapset *given)
{
	OpExpr *op = sj_btree_equality(condition);

	if (op == NULL || op_volatile(op->opno) != PROVOLATILE_IMMUTABLE ||
		!op_strict(op->opno))
		return;

	for (int side = 0; side < 2; side++)
	{
		const Var *var = sj_plain_column(list_nth(op->args, side));
		Node *other = list_nth(op->args, 1 - side);

		if (var != NULL && bms_is_member((int) var->varno, tables))
			fix_column(search, var, op->opno, op->inputcollid,
					   bms_add_members(
						   sj_tables_read(search->level->query, other), given));
	}
}

/* An outer join to one table yields its one match, or else one row of NULLs. */
static void
add_outer_join(UniqueSearch *search, const JoinExpr *join)
{
	Node *side = sj_nullable_side(join);
	Bitmapset *table;
	Bitmapset *others;
	ListCell *lc;

	if (side == NULL || !IsA(side, RangeTblRef))
		return;

	table = sj_jointree_tables(side);
	others = bms_del_members(sj_tables_read(search->level->query, join->quals),
							 table);
	foreach (lc, sj_conjuncts(join->quals))
		add_equality(search, lfirst(lc), table, others);
}

/*
 * Are values that a fixed column calls equal also equal to a unique key's
 * column?
 */
static bool
fixes(const FixedColumn *column, AttrNumber number, List *families,
	  Oid collation)
{
	List *own = get_mergejoin_opfamilies(column->equality);

	return column->var->varattno == number &&
		   list_length(list_difference_oid(own, families)) < list_length(own) &&
		   !sj_collation_merges_more(column->collation, collation);
}

static bool
is_fixed(List *columns, AttrNumber number, List *families, Oid collation)
{
	ListCell *lc;

	foreach (lc, columns)
		if (fixes(lfirst(lc), number, families, collation))
			return true;
	return false;
}

static const oidvector *
index_vector(HeapTuple index, AttrNumber field)
{
	bool isnull;

	return (const oidvector *) DatumGetPointer(
		SysCacheGetAttr(INDEXRELID, index, field, &isnull));
}

/* Is it a unique index of whole, fixed columns, which holds at every moment? */
static bool
is_fixed_key(HeapTuple tuple, List *columns)
{
	Form_pg_index index = (Form_pg_index) GETSTRUCT(tuple);
	const oidvector *classes = index_vector(tuple, Anum_pg_index_indclass);
	const oidvector *collations =
		index_vector(tuple, Anum_pg_index_indcollation);

	if (!index->indisunique || !index->indimmediate || !index->indisvalid ||
		index->indisexclusion ||
		!heap_attisnull(tuple, Anum_pg_index_indpred, NULL))
		return false;

	for (int i = 0; i < index->indnkeyatts; i++)
		if (!is_fixed(columns, index->indkey.values[i],
					  list_make1_oid(get_opclass_family(classes->values[i])),
					  collations->values[i]))
			return false;
	return true;
}

static bool
has_fixed_key(const RangeTblEntry *rte, List *columns)
{
	ListCell *lc;

	/* A unique index does not cover inheritance children. */
	if (rte->inh && rte->relkind != RELKIND_PARTITIONED_TABLE &&
		has_subclass(rte->relid))
		return false;

	foreach (lc, sj_indexes_of(rte))
		if (is_fixed_key(lfirst(lc), columns))
			return true;
	return false;
}

static bool
has_nearly_unique_column(const RangeTblEntry *rte, List *columns)
{
	ListCell *lc;

	foreach (lc, columns)
		if (sj_is_nearly_unique(rte,
								((FixedColumn *) lfirst(lc))->var->varattno))
			return true;
	return false;
}

static bool
all_are_fixed(const Query *query, List *clauses, List *columns)
{
	ListCell *lc;

	foreach (lc, clauses)
	{
		SortGroupClause *clause = lfirst(lc);
		TargetEntry *output =
			get_sortgroupclause_tle(clause, query->targetList);

		if (!is_fixed(columns, output->resno,
					  get_mergejoin_opfamilies(clause->eqop),
					  exprCollation((Node *) output->expr)))
			return false;
	}
	return true;
}

/*
 * Has a view, subquery or CTE at most one row with these outputs?  Rows that it
 * locks may be newer than the snapshot, but are then all live at once.
 */
static bool
identifies_subquery(const UniqueSearch *outer, SjQueryLevel *level,
					List *columns)
{
	Query *query = level->query;
	UniqueSearch search = {.level = level, .guess = outer->guess};
	Bitmapset *tables;
	ListCell *lc;

	if (query->commandType != CMD_SELECT || query->setOperations != NULL ||
		query->hasTargetSRFs || query->groupingSets != NIL)
		return false;
	if (query->distinctClause != NIL &&
		all_are_fixed(query, query->distinctClause, columns))
		return true;
	if (query->groupClause != NIL || query->hasAggs)
		return all_are_fixed(query, query->groupClause, columns);

	foreach (lc, columns)
	{
		const FixedColumn *column = lfirst(lc);
		Node *expr = sj_output_expr(level, column->var->varattno);

		if (expr != NULL && IsA(expr, Var) && sj_plain_column(expr) != NULL)
			fix_column(&search, (Var *) expr, column->equality,
					   column->collation, NULL);
	}

	tables = sj_jointree_tables((Node *) query->jointree);
	identify_tables(&search, tables);
	return bms_is_subset(tables, search.identified);
}

static List *
make_question(List *columns)
{
	List *question = NIL;
	ListCell *lc;

	foreach (lc, columns)
	{
		const FixedColumn *column = lfirst(lc);

		question = list_append_unique(
			question, list_make3_oid((Oid) column->var->varattno,
									 column->equality, column->collation));
	}
	return question;
}

/* As identifies_subquery(), but remembering the answers. */
static bool
ask_subquery(const UniqueSearch *outer, SjQueryLevel *level, List *columns)
{
	List *question = make_question(columns);
	UniqueAnswer *answer;
	ListCell *lc;

	foreach (lc, level->unique_answers)
	{
		answer = lfirst(lc);
		if (answer->guess == outer->guess && equal(answer->question, question))
			return answer->identified;
	}
	if (list_length(level->unique_answers) >= MAX_ANSWERS)
		return false;

	answer = palloc(sizeof(UniqueAnswer));
	*answer = (UniqueAnswer){question, outer->guess,
							 identifies_subquery(outer, level, columns)};
	level->unique_answers = lappend(level->unique_answers, answer);
	return answer->identified;
}

static bool
is_identified(const UniqueSearch *search, int rtindex)
{
	SjQueryLevel *level = search->level;
	RangeTblEntry *rte = rt_fetch(rtindex, level->query->rtable);
	List *columns = NIL;
	ListCell *lc;

	foreach (lc, search->columns)
	{
		FixedColumn *column = lfirst(lc);

		if ((int) column->var->varno == rtindex &&
			bms_is_subset(column->given, search->identified))
			columns = lappend(columns, column);
	}

	if (columns == NIL || rte->lateral)
		return false;
	if (level->inputs[rtindex] != NULL)
		return !level->inputs[rtindex]->in_recursion &&
			   ask_subquery(search, level->inputs[rtindex], columns);
	return rte->rtekind == RTE_RELATION &&
		   (has_fixed_key(rte, columns) ||
			(search->guess && has_nearly_unique_column(rte, columns)));
}

static void
identify_tables(UniqueSearch *search, const Bitmapset *among)
{
	const SjJoinScope *scope = &search->level->scope;
	int before;
	ListCell *lc;

	check_stack_depth();
	CHECK_FOR_INTERRUPTS();
	foreach (lc, scope->conditions)
		add_equality(search, ((SjCondition *) lfirst(lc))->expr, scope->tables,
					 NULL);
	foreach (lc, scope->outer_joins)
		add_outer_join(search, lfirst(lc));

	do
	{
		CHECK_FOR_INTERRUPTS();
		before = bms_num_members(search->identified);
		for (int i = -1; (i = bms_next_member(among, i)) >= 0;)
			if (!bms_is_member(i, search->identified) &&
				is_identified(search, i))
				search->identified = bms_add_member(search->identified, i);
	} while (bms_num_members(search->identified) > before);
}

/*
 * The tables, among some, of which all joined rows in one group have the same
 * row.  The groups are those of SortGroupClauses over a target list.  The
 * caller says whether rows with a NULL in there count; count(DISTINCT) skips
 * them.
 */
Bitmapset *
sj_tables_identified_by(SjQueryLevel *level, const Bitmapset *among,
						List *clauses, List *outputs, bool nulls_count)
{
	UniqueSearch search = {.level = level};
	ListCell *lc;

	foreach (lc, clauses)
	{
		SortGroupClause *clause = lfirst(lc);
		Node *expr = sj_ungrouped(level->query,
								  get_sortgroupclause_expr(clause, outputs));
		const Var *var = sj_plain_column(expr);

		if (var != NULL &&
			(!nulls_count || sj_never_null(level, &level->scope, expr)))
			fix_column(&search, var, clause->eqop, exprCollation(expr), NULL);
	}

	identify_tables(&search, among);
	return search.identified;
}

/* Is a row of the other tables likely to join at most one row of these? */
bool
sj_seems_to_match_once(SjQueryLevel *level, const Bitmapset *tables,
					   const Bitmapset *others)
{
	UniqueSearch search = {
		.level = level, .identified = bms_copy(others), .guess = true};

	identify_tables(&search, tables);
	return bms_is_subset(tables, search.identified);
}
