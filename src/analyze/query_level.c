/*
 * query_level.c
 *		A statement seen as a tree of query levels.
 *
 * Building the tree takes one walk and changes nothing.  What takes longer is
 * worked out only when a rewrite has found a candidate and asks for it.
 */
#include "postgres.h"

#include "miscadmin.h"
#include "nodes/nodeFuncs.h"
#include "optimizer/clauses.h"
#include "parser/parsetree.h"

#include "analyze/build.h"
#include "analyze/conditions.h"
#include "analyze/query_level.h"
#include "common/compat.h"
#include "common/finder.h"

typedef struct SublinkSearch
{
	SjQueryLevel *level;
	List **levels;
	int next_condition; /* where to look first for a sublink's condition */
} SublinkSearch;

static void visit(SjQueryLevel *level, List **levels);

static List *
append_conjuncts(List *conjuncts, Node *clause)
{
	ListCell *lc;

	check_stack_depth();
	CHECK_FOR_INTERRUPTS();
	if (clause == NULL)
		return conjuncts;
	if (!is_andclause(clause))
		return lappend(conjuncts, clause);

	foreach (lc, ((BoolExpr *) clause)->args)
		conjuncts = append_conjuncts(conjuncts, lfirst(lc));
	return conjuncts;
}

/* Split a clause at its ANDs, however they are nested. */
List *
sj_conjuncts(Node *clause)
{
	return append_conjuncts(NIL, clause);
}

static void
add_condition(SjJoinScope *scope, Node **home, Node *expr)
{
	SjCondition *condition = palloc0(sizeof(SjCondition));

	condition->expr = expr;
	condition->home = home;
	scope->conditions = lappend(scope->conditions, condition);
}

static List *
normal_conjuncts(Node *clause)
{
	List *written = sj_conjuncts(clause);
	List *conjuncts = NIL;
	ListCell *lc;

	foreach (lc, written)
		conjuncts = append_conjuncts(conjuncts,
									 sj_normalize_plain_condition(lfirst(lc)));
	return conjuncts;
}

/*
 * As in "l LEFT JOIN r ON ... WHERE r.v > 0", where a condition above drops
 * every row that the join has filled with NULLs.  The planner finds that too.
 */
static bool
is_inner_in_effect(const JoinExpr *join, List *conditions_above)
{
	Node *side = sj_nullable_side(join);

	return side != NULL &&
		   bms_overlap(find_nonnullable_rels((Node *) conditions_above),
					   sj_jointree_members(side));
}

static void add_jointree(SjJoinScope *scope, Node *jointree,
						 List *conditions_above);

static void
add_inner_join(SjJoinScope *scope, List *items, Node **clause,
			   List *conditions_above)
{
	List *conjuncts = normal_conjuncts(*clause);
	ListCell *lc;

	conditions_above = list_concat_copy(conditions_above, conjuncts);
	foreach (lc, items)
		add_jointree(scope, lfirst(lc), conditions_above);

	scope->clauses = lappend(scope->clauses, clause);
	foreach (lc, conjuncts)
		add_condition(scope, clause, lfirst(lc));
}

static void
add_join(SjJoinScope *scope, JoinExpr *join, List *conditions_above)
{
	if (join->jointype != JOIN_INNER)
	{
		if (!is_inner_in_effect(join, conditions_above))
		{
			if (sj_preserved_side(join) != NULL)
				add_jointree(scope, sj_preserved_side(join), conditions_above);
			scope->outer_joins = lappend(scope->outer_joins, join);
			return;
		}
		scope->reduced_joins = lappend(scope->reduced_joins, join);
	}
	add_inner_join(scope, list_make2(join->larg, join->rarg), &join->quals,
				   conditions_above);
}

static void
add_jointree(SjJoinScope *scope, Node *jointree, List *conditions_above)
{
	check_stack_depth();
	CHECK_FOR_INTERRUPTS();
	if (IsA(jointree, RangeTblRef))
		scope->tables =
			bms_add_member(scope->tables, ((RangeTblRef *) jointree)->rtindex);
	else if (IsA(jointree, FromExpr))
		add_inner_join(scope, ((FromExpr *) jointree)->fromlist,
					   &((FromExpr *) jointree)->quals, conditions_above);
	else
		add_join(scope, castNode(JoinExpr, jointree), conditions_above);
}

/* Add a join tree to a scope, which starts out zeroed. */
void
sj_find_scope(Node *jointree, SjJoinScope *scope)
{
	add_jointree(scope, jointree, NIL);
}

/* The side of a left or right join that keeps all its rows, else NULL. */
Node *
sj_preserved_side(const JoinExpr *join)
{
	if (join->jointype == JOIN_LEFT)
		return join->larg;
	return join->jointype == JOIN_RIGHT ? join->rarg : NULL;
}

/* The nullable side of a left or right join, else NULL. */
Node *
sj_nullable_side(const JoinExpr *join)
{
	if (join->jointype == JOIN_LEFT)
		return join->rarg;
	return join->jointype == JOIN_RIGHT ? join->larg : NULL;
}

/* What a scope leaves out of an outer join: its ON, and its nullable sides. */
List *
sj_beyond_scope(const JoinExpr *join)
{
	return list_make3(join->quals,
					  join->jointype != JOIN_LEFT ? join->larg : NULL,
					  join->jointype != JOIN_RIGHT ? join->rarg : NULL);
}

/* Add to the WHERE clause, as of the next sj_store_conditions(). */
void
sj_add_condition(SjQueryLevel *level, Node *expr)
{
	add_condition(&level->scope, &level->query->jointree->quals, expr);
}

static bool
forget_nulling_joins(Node *node, SjFinder *finder)
{
	if (IsA(node, Var) && ((Var *) node)->varlevelsup == finder->depth)
		sj_forget_nulling_joins((Var *) node, finder->arg);
	return false;
}

/* Turn outer joins into inner ones, in place. */
static void
make_joins_inner(Query *query, List *joins)
{
	Bitmapset *rtindexes = NULL;
	ListCell *lc;

	foreach (lc, joins)
	{
		JoinExpr *join = lfirst(lc);

		join->jointype = JOIN_INNER;
		rt_fetch(join->rtindex, query->rtable)->jointype = JOIN_INNER;
		rtindexes = bms_add_member(rtindexes, join->rtindex);
	}
	if (joins != NIL)
		sj_find_in_query(query, forget_nulling_joins, rtindexes, 0);
}

/* Write changed conditions back into the join tree. */
void
sj_store_conditions(SjQueryLevel *level)
{
	ListCell *lc;

	foreach (lc, level->scope.clauses)
		*(Node **) lfirst(lc) = NULL;

	foreach (lc, level->scope.conditions)
	{
		SjCondition *condition = lfirst(lc);
		Node **home = condition->home;

		if (condition->expr != NULL)
			*home = (Node *) lappend((List *) *home, condition->expr);
	}

	foreach (lc, level->scope.clauses)
		*(Node **) lfirst(lc) = sj_make_clause(*(List **) lfirst(lc));

	/* The conditions that made these inner in effect may have moved. */
	make_joins_inner(level->query, level->scope.reduced_joins);
	level->scope.reduced_joins = NIL;
}

/*
 * A shallow copy without FROM, WHERE and WITH, to be searched.  It keeps the
 * range table entry in which version 18 has the expressions of GROUP BY.
 */
Query
sj_clauses_above_joins(const Query *query)
{
	Query above = *query;
	ListCell *lc;

	above.jointree = NULL;
	above.cteList = above.rtable = NIL;
	foreach (lc, query->rtable)
		if (sj_group_exprs(lfirst(lc)) != NIL)
			above.rtable = list_make1(lfirst(lc));
	return above;
}

/* Can EvalPlanQual run this level again, for a concurrently updated row? */
bool
sj_can_be_rechecked(const Query *query)
{
	return query->rowMarks != NIL || (query->commandType != CMD_SELECT &&
									  query->commandType != CMD_INSERT);
}

/* Is it the body of a CTE that the planner does not inline? */
bool
sj_is_materialized_cte(const SjQueryLevel *level)
{
	const CommonTableExpr *cte = level->cte;

	if (cte == NULL)
		return false;
	if (cte->cterecursive || level->query->commandType != CMD_SELECT)
		return true;
	return cte->ctematerialized == CTEMaterializeDefault
			   ? cte->cterefcount > 1
			   : cte->ctematerialized == CTEMaterializeAlways;
}

/* Is it the subquery of a sublink of this type? */
bool
sj_is_sublink(const SjQueryLevel *level, SubLinkType type)
{
	return level->sublink != NULL && level->sublink->subLinkType == type;
}

static SjQueryLevel *
make_level(Query *query, SjQueryLevel *parent)
{
	SjQueryLevel *level = palloc0(sizeof(SjQueryLevel));

	level->query = query;
	level->parent = parent;
	level->top = parent != NULL ? parent->top : level;
	if (parent != NULL)
	{
		level->in_recursion = parent->in_recursion;
		level->under_recheck =
			parent->under_recheck || sj_can_be_rechecked(parent->query);
	}
	return level;
}

static void
add_reference(SjQueryLevel *input, SjQueryLevel *level, int rtindex)
{
	SjReference *reference = palloc(sizeof(SjReference));

	reference->level = level;
	reference->rtindex = rtindex;
	input->references = lappend(input->references, reference);
	level->inputs[rtindex] = input;
}

static SjQueryLevel *
find_cte(SjQueryLevel *level, const RangeTblEntry *rte)
{
	ListCell *lc;

	for (Index up = rte->ctelevelsup; up > 0 && level->parent != NULL; up--)
		level = level->parent;

	foreach (lc, level->ctes)
	{
		SjQueryLevel *body = lfirst(lc);

		if (strcmp(body->cte->ctename, rte->ctename) == 0)
			return body;
	}
	elog(ERROR, "could not find CTE \"%s\"", rte->ctename);
	pg_unreachable();
}

/* Conditions are mostly met in order, which keeps the search short. */
static SjCondition *
find_condition(SublinkSearch *search, const Node *expr)
{
	List *conditions = search->level->scope.conditions;
	int count = list_length(conditions);

	for (int i = 0; i < count; i++)
	{
		int position = (search->next_condition + i) % count;
		SjCondition *condition = list_nth(conditions, position);

		if (condition->expr == expr)
		{
			search->next_condition = position + 1;
			return condition;
		}
	}
	return NULL;
}

static bool
visit_sublink(Node *node, SjFinder *finder)
{
	SublinkSearch *search = finder->arg;
	SjQueryLevel *child;

	/* The sublinks of a Query below are that level's own. */
	finder->skip_children = IsA(node, Query) && finder->parent != NULL;
	if (!IsA(node, SubLink))
		return false;

	child = make_level(castNode(Query, ((SubLink *) node)->subselect),
					   search->level);
	child->sublink = (SubLink *) node;
	child->negated = is_notclause(finder->parent);
	child->condition =
		find_condition(search, child->negated ? finder->parent : node);
	search->level->sublinks = lappend(search->level->sublinks, child);
	visit(child, search->levels);
	return false;
}

static void
visit_ctes(SjQueryLevel *level, List **levels)
{
	ListCell *lc;

	/* Under RECURSIVE, one may refer to a later one. */
	foreach (lc, level->query->cteList)
	{
		CommonTableExpr *cte = lfirst(lc);
		SjQueryLevel *body = make_level(castNode(Query, cte->ctequery), level);

		body->cte = cte;
		body->in_recursion |= cte->cterecursive;
		level->ctes = lappend(level->ctes, body);
	}
	foreach (lc, level->ctes)
		visit(lfirst(lc), levels);
}

static void
visit(SjQueryLevel *level, List **levels)
{
	Query *query = level->query;
	int ntables = list_length(query->rtable);

	check_stack_depth();
	CHECK_FOR_INTERRUPTS();

	if (query->jointree != NULL)
		sj_find_scope((Node *) query->jointree, &level->scope);
	visit_ctes(level, levels);

	level->inputs = palloc0((ntables + 1) * sizeof(SjQueryLevel *));
	for (int rtindex = 1; rtindex <= ntables; rtindex++)
	{
		RangeTblEntry *rte = rt_fetch(rtindex, query->rtable);

		if (rte->rtekind == RTE_SUBQUERY && rte->subquery != NULL)
		{
			add_reference(make_level(rte->subquery, level), level, rtindex);
			visit(level->inputs[rtindex], levels);
		}
		else if (rte->rtekind == RTE_CTE)
		{
			level->reads_cte = true;
			if (!rte->self_reference)
				add_reference(find_cte(level, rte), level, rtindex);
		}
	}

	if (query->hasSubLinks)
		sj_find_in_query(query, visit_sublink, &(SublinkSearch){level, levels},
						 QTW_IGNORE_RC_SUBQUERIES | QTW_IGNORE_JOINALIASES);

	if (level->parent != NULL)
		level->parent->reads_cte |= level->reads_cte;
	*levels = lappend(*levels, level);
}

/* Every level of a statement, each before the one that encloses it. */
List *
sj_collect_levels(Query *statement)
{
	List *levels = NIL;

	visit(make_level(statement, NULL), &levels);
	return levels;
}
