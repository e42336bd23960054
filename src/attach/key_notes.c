/*
 * key_notes.c
 *		Keeps the subqueries that could supply keys, as they were written.
 *
 * Planning takes a subquery apart, so a copy is made beforehand.  Two marks
 * lead from the finished plan back to it.  Both are numbers in fields that the
 * planner copies and never reads: the query id of the subquery, and enrtuples
 * in the entry of each table that it is compared with.  Partitions inherit the
 * second.
 */
#include "postgres.h"

#include "catalog/pg_class.h"
#include "miscadmin.h"
#include "nodes/makefuncs.h"
#include "nodes/nodeFuncs.h"
#include "optimizer/optimizer.h"
#include "parser/parsetree.h"
#include "rewrite/rewriteManip.h"
#include "utils/lsyscache.h"

#include "analyze/conditions.h"
#include "analyze/effects.h"
#include "analyze/tables.h"
#include "attach/key_notes.h"
#include "attach/key_query.h"
#include "compat.h"
#include "context.h"

typedef struct SjKeyNotes
{
	List *conditions; /* SjKeyNote; a subquery's mark counts from 1 in this */
	List *shards;	  /* SjShardNote */
	List *tables;	  /* RangeTblEntry; likewise */
} SjKeyNotes;

static SjKeyNotes *
notes(void)
{
	if (sj_context->keys == NULL)
		sj_context->keys = palloc0(sizeof(SjKeyNotes));
	return sj_context->keys;
}

int
sj_key_table_mark(const RangeTblEntry *rte)
{
	return rte->rtekind == RTE_RELATION ? (int) rte->enrtuples : 0;
}

static int
mark_table(RangeTblEntry *rte)
{
	if (sj_key_table_mark(rte) == 0)
	{
		notes()->tables = lappend(notes()->tables, rte);
		rte->enrtuples = list_length(notes()->tables);
	}
	return sj_key_table_mark(rte);
}

static bool
is_always_there(Node *from, int rtindex)
{
	ListCell *lc;

	check_stack_depth();
	if (IsA(from, RangeTblRef))
		return ((RangeTblRef *) from)->rtindex == rtindex;
	if (IsA(from, JoinExpr))
	{
		JoinExpr *join = (JoinExpr *) from;

		return (join->jointype != JOIN_RIGHT && join->jointype != JOIN_FULL &&
				is_always_there(join->larg, rtindex)) ||
			   ((join->jointype == JOIN_INNER ||
				 join->jointype == JOIN_RIGHT) &&
				is_always_there(join->rarg, rtindex));
	}

	foreach (lc, castNode(FromExpr, from)->fromlist)
		if (is_always_there(lfirst(lc), rtindex))
			return true;
	return false;
}

/* Follow a column down through views.  Returns its table's entry, or NULL. */
static RangeTblEntry *
find_origin(Query *query, const Var *var, SjColumnOrigin *origin)
{
	*origin =
		(SjColumnOrigin){(int) var->varno, var->varattno, .always_there = true};

	while (var->varattno > 0)
	{
		RangeTblEntry *rte = rt_fetch(var->varno, query->rtable);
		TargetEntry *output;

		origin->always_there &=
			is_always_there((Node *) query->jointree, (int) var->varno);
		if (rte->rtekind == RTE_RELATION)
		{
			origin->table = mark_table(rte);
			origin->relid = rte->relid;
			origin->column = var->varattno;
			return rte;
		}
		if (rte->rtekind != RTE_SUBQUERY ||
			!sj_is_plain_select(rte->subquery) || sj_has_limit(rte->subquery))
			break;

		query = rte->subquery;
		output = get_tle_by_resno(query->targetList, var->varattno);
		if (output == NULL || !IsA(output->expr, Var) ||
			((Var *) output->expr)->varlevelsup != 0)
			break;
		var = (Var *) output->expr;
	}
	return NULL;
}

/* Under inheritance, columns correspond by name. */
AttrNumber
sj_column_in(const SjColumnOrigin *origin, Oid relid)
{
	if (relid == origin->relid)
		return origin->column;
	return get_attnum(relid, get_attname(origin->relid, origin->column, false));
}

static void
note_condition(Query *query, Node *condition, bool required)
{
	SubLink *sublink = sj_key_sublink(condition);
	List *origins = NIL;
	SjKeyNote *note;
	ListCell *lc;

	if (sublink == NULL)
		return;

	foreach (lc, pull_vars_of_level(condition, 0))
	{
		SjColumnOrigin *origin = palloc(sizeof(SjColumnOrigin));

		if (find_origin(query, lfirst_node(Var, lc), origin) != NULL)
			origins = lappend(origins, origin);
	}
	if (origins == NIL)
		return;

	note = palloc(sizeof(SjKeyNote));
	*note = (SjKeyNote){.condition = copyObject(condition),
						.origins = origins,
						.required = required,
						.param = -1};
	note->sublink = sj_key_sublink(note->condition);
	notes()->conditions = lappend(notes()->conditions, note);
	castNode(Query, sublink->subselect)->queryId =
		list_length(notes()->conditions);
}

/* Beneath AND and OR, only whether a condition is true matters. */
static void
note_arms(Query *query, Node *condition, bool required)
{
	ListCell *lc;

	check_stack_depth();
	if (!is_andclause(condition) && !is_orclause(condition))
	{
		note_condition(query, condition, required);
		return;
	}

	foreach (lc, ((BoolExpr *) condition)->args)
		note_arms(query, lfirst(lc), required && is_andclause(condition));
}

static void
note_joins(Query *query, Node *from)
{
	ListCell *lc;

	check_stack_depth();
	if (IsA(from, FromExpr))
	{
		foreach (lc, ((FromExpr *) from)->fromlist)
			note_joins(query, lfirst(lc));
	}
	else if (IsA(from, JoinExpr))
	{
		JoinExpr *join = (JoinExpr *) from;

		note_joins(query, join->larg);
		note_joins(query, join->rarg);
		if (join->quals != NULL)
			note_arms(query, sj_normalize_condition(join->quals), false);
	}
}

static bool
may_have_foreign_rows(const Query *query)
{
	ListCell *lc;

	foreach (lc, query->rtable)
	{
		RangeTblEntry *rte = lfirst(lc);

		if (rte->rtekind == RTE_SUBQUERY || sj_has_foreign_rows(rte))
			return true;
	}
	return false;
}

/* If a conjunct is a semi or anti join to foreign rows, note its left keys. */
static void
note_shards(Query *query, Node *conjunct)
{
	Node *test =
		is_notclause(conjunct) ? (Node *) get_notclausearg(conjunct) : conjunct;
	SubLink *sublink = (SubLink *) test;
	Query *subquery;
	ListCell *lc;

	/* A NULL on either side of NOT IN makes every row matter. */
	if (!IsA(test, SubLink) ||
		!(sublink->subLinkType == EXISTS_SUBLINK ||
		  (sublink->subLinkType == ANY_SUBLINK && test == conjunct)))
		return;
	subquery = castNode(Query, sublink->subselect);
	if (!may_have_foreign_rows(subquery))
		return;

	foreach (lc, sj_correlated_columns(sublink))
	{
		SjCorrelation *pair = lfirst(lc);
		SjShardNote *note = palloc(sizeof(SjShardNote));
		RangeTblEntry *rte =
			find_origin(subquery, (Var *) pair->inner, &note->origin);

		if (rte == NULL || !note->origin.always_there ||
			!sj_has_foreign_rows(rte) ||
			!is_always_there((Node *) query->jointree,
							 (int) pair->outer->varno))
			continue;

		note->opno = get_commutator(pair->opno);
		note->collation = pair->collation;
		note->keys = sj_left_key_query(query, pair->outer);
		note->param = -1;
		if (note->keys != NULL && OidIsValid(note->opno) &&
			sj_op_can_hash(note->opno, exprType((Node *) pair->inner)))
			notes()->shards = lappend(notes()->shards, note);
	}
}

/* A quick test that spares a short statement with NOT IN all the others. */
static bool
may_supply_keys(Node *node, void *unused)
{
	const SubLink *negated =
		is_notclause(node) ? (SubLink *) get_notclausearg(node) : NULL;

	check_stack_depth();
	if (negated != NULL && IsA(negated, SubLink))
		return negated->subLinkType != ANY_SUBLINK;
	if (is_andclause(node))
		return expression_tree_walker(node, may_supply_keys, NULL);
	return checkExprHasSubLink(node);
}

static void
note_level(Query *query)
{
	Node *where = query->jointree != NULL ? query->jointree->quals : NULL;
	ListCell *lc;

	foreach (lc, query->rtable)
	{
		ListCell *policy;

		foreach (policy, lfirst_node(RangeTblEntry, lc)->securityQuals)
			note_arms(query, sj_normalize_condition(lfirst(policy)), false);
	}
	if (query->jointree == NULL || sj_is_merge_query(query))
		return;

	note_joins(query, (Node *) query->jointree);
	if (may_supply_keys(where, NULL))
	{
		/* Dropping a row early would show in a volatile function's calls. */
		bool may_drop_rows =
			!sj_planned_has_effects(NULL, (Node *) query->jointree) &&
			!sj_planned_has_effects(NULL, (Node *) query->rtable);

		note_arms(query, sj_normalize_condition(where), may_drop_rows);
		if (may_drop_rows)
			foreach (lc, sj_conjuncts(where))
				note_shards(query, lfirst(lc));
	}
}

/* A query for keys is planned with the marks of the statement it came from. */
static bool
note_levels(Node *node, void *top)
{
	Query *query = (Query *) node;
	bool has_levels;
	ListCell *lc;

	if (node == NULL)
		return false;
	if (!IsA(node, Query))
		return expression_tree_walker(node, note_levels, top);

	if (query != top)
		query->queryId = 0;
	has_levels = query->hasSubLinks || query->cteList != NIL;
	foreach (lc, query->rtable)
	{
		RangeTblEntry *rte = lfirst(lc);

		if (sj_key_table_mark(rte) != 0)
			rte->enrtuples = 0;
		has_levels |= rte->rtekind == RTE_SUBQUERY;
	}

	if (has_levels)
		query_tree_walker(query, note_levels, top, QTW_IGNORE_JOINALIASES);
	if (query->hasSubLinks)
		note_level(query);
	return false;
}

/* Call on each Query that is about to be planned. */
void
sj_note_key_conditions(Query *statement)
{
	if (sj_feature_mode(SJ_KEYS_TO_INDEX) != SJ_MODE_OFF)
		note_levels((Node *) statement, statement);
}

SjKeyNote *
sj_key_note_of(PlannerInfo *root, const SubPlan *subplan)
{
	PlannerInfo *subroot;
	int mark;

	if (sj_context->keys == NULL ||
		subplan->plan_id > list_length(root->glob->subroots))
		return NULL;

	subroot = list_nth(root->glob->subroots, subplan->plan_id - 1);
	mark = subroot != NULL ? (int) subroot->parse->queryId : 0;
	return mark > 0 && mark <= list_length(notes()->conditions)
			   ? list_nth(notes()->conditions, mark - 1)
			   : NULL;
}

/* The conditions that a row of the table has to pass, here or further up. */
List *
sj_required_key_notes(int table)
{
	List *found = NIL;
	ListCell *lc;

	if (table == 0)
		return NIL;

	foreach (lc, notes()->conditions)
	{
		SjKeyNote *note = lfirst(lc);
		ListCell *cell;

		foreach (cell, note->required ? note->origins : NIL)
		{
			SjColumnOrigin *origin = lfirst(cell);

			if (origin->table == table && origin->always_there)
				found = list_append_unique_ptr(found, note);
		}
	}
	return found;
}

SjShardNote *
sj_shard_note(int table)
{
	ListCell *lc;

	if (table == 0)
		return NULL;

	foreach (lc, notes()->shards)
		if (((SjShardNote *) lfirst(lc))->origin.table == table)
			return lfirst(lc);
	return NULL;
}
