/*
 * aggregate.c
 *		The aggregate that finds the keys with more than one value.
 *
 * It takes one of three forms, each after "WHERE k IS NOT NULL":
 *
 *		SELECT k FROM t GROUP BY k HAVING min(v) <> max(v)
 *		SELECT k FROM (SELECT k, v FROM t GROUP BY k, v) s
 *			GROUP BY k HAVING count(v) > 1
 *		SELECT k FROM t GROUP BY k HAVING count(DISTINCT v) > 1
 *
 * The first hashes, runs in parallel and ships to a shard, but needs min() and
 * max().  The second hashes and runs in parallel.  The third has to sort, but
 * ships whole, so it serves foreign tables.
 */
#include "postgres.h"

#include "access/htup_details.h"
#include "catalog/pg_aggregate.h"
#include "catalog/pg_namespace.h"
#include "catalog/pg_proc.h"
#include "catalog/pg_type.h"
#include "nodes/makefuncs.h"
#include "nodes/nodeFuncs.h"
#include "parser/parsetree.h"
#include "utils/builtins.h"
#include "utils/fmgroids.h"
#include "utils/lsyscache.h"
#include "utils/syscache.h"

#include "analyze/build.h"
#include "analyze/functions.h"
#include "rewrite/self_join/aggregate.h"

/*
 * The built-in aggregate of that name, if PUBLIC may execute it and it has that
 * aggsortop.
 */
static Oid
find_extreme(const char *name, const TypeCacheEntry *type, Oid sort_operator)
{
	Oid function = GetSysCacheOid3(
		PROCNAMEARGSNSP, Anum_pg_proc_oid, CStringGetDatum(name),
		PointerGetDatum(buildoidvector(&type->btree_opintype, 1)),
		ObjectIdGetDatum(PG_CATALOG_NAMESPACE));
	HeapTuple tuple = SearchSysCache1(AGGFNOID, ObjectIdGetDatum(function));

	if (!HeapTupleIsValid(tuple))
		return InvalidOid;
	if (((Form_pg_aggregate) GETSTRUCT(tuple))->aggsortop != sort_operator ||
		!sj_anyone_may_execute(function))
		function = InvalidOid;
	ReleaseSysCache(tuple);
	return function;
}

/* The column as a Var of a query over one table. */
static Var *
column_var(const SjOrderedColumn *column, AttrNumber number)
{
	const Var *var = column->var;

	return makeVar(1, number, var->vartype, var->vartypmod, var->varcollid, 0);
}

/* Give a Var the type and collation that the join's operator saw. */
static Expr *
as_compared(const SjOrderedColumn *column, Var *var)
{
	if (var->vartype == column->type->type_id &&
		var->varcollid == column->collation)
		return (Expr *) var;
	return (Expr *) makeRelabelType((Expr *) var, column->type->type_id, -1,
									column->collation, COERCE_EXPLICIT_CAST);
}

static TargetEntry *
add_output(List **outputs, Expr *expr, char *name)
{
	TargetEntry *output = makeTargetEntry(
		expr, (AttrNumber) (list_length(*outputs) + 1), name, false);

	*outputs = lappend(*outputs, output);
	return output;
}

static SortGroupClause *
make_grouping(TargetEntry *output, const TypeCacheEntry *type)
{
	SortGroupClause *clause = makeNode(SortGroupClause);

	output->ressortgroupref = output->resno;
	clause->tleSortGroupRef = output->ressortgroupref;
	clause->eqop = type->eq_opr;
	clause->sortop = type->lt_opr;
	clause->hashable = OidIsValid(type->hash_proc);
	return clause;
}

/*
 * Select some columns of a query's one table, and group by them.  They are the
 * table's first columns if it is a subquery that was built here.
 */
static void
group_by(Query *query, List *columns, bool nested)
{
	RangeTblEntry *rte = rt_fetch(1, query->rtable);
	ListCell *lc;

	foreach (lc, columns)
	{
		const SjOrderedColumn *column = lfirst(lc);
		AttrNumber number = column->var->varattno;

		if (nested)
			number = (AttrNumber) (foreach_current_index(lc) + 1);
		add_output(&query->targetList, (Expr *) column_var(column, number),
				   get_rte_attribute_name(rte, number));
	}

	foreach (lc, columns)
	{
		const SjOrderedColumn *column = lfirst(lc);
		TargetEntry *output =
			list_nth(query->targetList, foreach_current_index(lc));

		/* The output keeps its own type, and is not claimed to be unique. */
		if (!sj_groups_as_compared(column))
		{
			output = add_output(
				&query->targetList,
				as_compared(column, (Var *) copyObject(output->expr)), NULL);
			output->resjunk = true;
		}
		query->groupClause =
			lappend(query->groupClause, make_grouping(output, column->type));
	}
}

static Aggref *
make_call(Oid function, Oid result_type, Expr *argument)
{
	Aggref *call = makeNode(Aggref);

	call->aggfnoid = function;
	call->aggtype = result_type;
	call->inputcollid = exprCollation((Node *) argument);
	if (type_is_collatable(result_type))
		call->aggcollid = call->inputcollid;
	call->aggargtypes = list_make1_oid(exprType((Node *) argument));
	add_output(&call->args, copyObject(argument), NULL);
	call->aggkind = AGGKIND_NORMAL;
	call->aggsplit = AGGSPLIT_SIMPLE;
	call->aggno = -1;
	call->aggtransno = -1;
	call->location = -1;
	return call;
}

static Node *
make_more_than_one(Aggref *count)
{
	return sj_make_comparison(
		lookup_type_cache(INT8OID, TYPECACHE_GT_OPR)->gt_opr, count,
		sj_make_bigint(1), InvalidOid);
}

/* "min(v) <> max(v)", or NULL if the type lacks them. */
static Node *
make_extremes_differ(const SjOrderedColumn *value, Expr *argument)
{
	const TypeCacheEntry *type = value->type;
	Oid min = find_extreme("min", type, type->lt_opr);
	Oid max = find_extreme("max", type, type->gt_opr);

	if (!OidIsValid(min) || !OidIsValid(max))
		return NULL;
	return (Node *) make_notclause((Expr *) sj_make_comparison(
		type->eq_opr, make_call(min, type->type_id, argument),
		make_call(max, type->type_id, argument), value->collation));
}

static Node *
make_several_distinct(const SjOrderedColumn *value, Expr *argument)
{
	Aggref *count = make_call(F_COUNT_ANY, INT8OID, argument);

	count->aggdistinct =
		list_make1(make_grouping(linitial(count->args), value->type));
	return make_more_than_one(count);
}

static Query *
count_groups(Query *scan, List *keys, const SjOrderedColumn *value)
{
	List *columns = lappend(list_copy(keys), (void *) value);
	Var *counted = column_var(value, (AttrNumber) list_length(columns));
	Query *query;

	group_by(scan, columns, false);
	query = sj_select_from_subquery(scan, "distinct_values", NIL);
	group_by(query, keys, true);
	query->hasAggs = true;
	query->havingQual =
		make_more_than_one(make_call(F_COUNT_ANY, INT8OID, (Expr *) counted));
	return query;
}

/*
 * Turn "SELECT FROM t WHERE ..." into a query for the keys, in the order
 * given, that have two different values.
 */
Query *
sj_make_aggregate(Query *scan, List *keys, const SjOrderedColumn *value,
				  bool remote)
{
	Expr *argument =
		as_compared(value, column_var(value, value->var->varattno));
	Node *having = make_extremes_differ(value, argument);
	ListCell *lc;

	/* GROUP BY has a group for NULL, but NULL joins nothing. */
	foreach (lc, keys)
	{
		const SjOrderedColumn *key = lfirst(lc);

		scan->jointree->quals = make_and_qual(
			scan->jointree->quals,
			sj_make_not_null(column_var(key, key->var->varattno)));
	}

	if (having == NULL && !remote)
		return count_groups(scan, keys, value);

	group_by(scan, keys, false);
	scan->hasAggs = true;
	scan->havingQual = having ? having : make_several_distinct(value, argument);
	return scan;
}
