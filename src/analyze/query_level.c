/*
 * query_level.c
 *		A statement seen as a tree of query levels.
 *
 * Building the tree takes one walk and changes nothing.  Everything dearer
 * is worked out only when a rewrite has found a candidate and asks for it.
 */
#include "postgres.h"

#include "miscadmin.h"
#include "nodes/makefuncs.h"
#include "nodes/nodeFuncs.h"
#include "optimizer/clauses.h"
#include "optimizer/optimizer.h"
#include "parser/parsetree.h"

#include "analyze/conditions.h"
#include "analyze/query_level.h"
#include "common/compat.h"

typedef struct Collector
{
	SjQueryLevel *level;
	List *levels;
	int next_condition; /* where to look first for a sublink's condition */
} Collector;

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
add_condition(SjScope *scope, Node **home, Node *expr)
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

static void add_jointree(SjScope *scope, Node *jointree,
						 List *conditions_above);

static void
add_inner_join(SjScope *scope, List *items, Node **clause,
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
add_join(SjScope *scope, JoinExpr *join, List *conditions_above)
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
add_jointree(SjScope *scope, Node *jointree, List *conditions_above)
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
sj_find_scope(Node *jointree, SjScope *scope)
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

/* The side of a left or right join that is filled with NULLs, else NULL. */
Node *
sj_nullable_side(const JoinExpr *join)
{
	if (join->jointype == JOIN_LEFT)
		return join->rarg;
	return join->jointype == JOIN_RIGHT ? join->larg : NULL;
}

/* Add to the WHERE clause, as of the next sj_store_conditions(). */
void
sj_add_condition(SjQueryLevel *level, Node *expr)
{
	add_condition(&level->scope, &level->query->jointree->quals, expr);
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
	{
		Node **clause = lfirst(lc);

		if (*clause != NULL)
			*clause = (Node *) make_ands_explicit((List *) *clause);
	}

	/* Their conditions may have moved, or those that made them inner. */
	sj_make_joins_inner(level->query, level->scope.reduced_joins);
	level->scope.reduced_joins = NIL;
}

/* Are this level's conditions tested again on a concurrently updated row? */
bool
sj_can_be_rechecked(const Query *query)
{
	return query->rowMarks != NIL || (query->commandType != CMD_SELECT &&
									  query->commandType != CMD_INSERT);
}

/* Does it read the level around it? */
bool
sj_is_correlated(SjQueryLevel *level)
{
	CHECK_FOR_INTERRUPTS();
	if (!level->correlation_known)
		level->correlated = contain_vars_of_level((Node *) level->query, 1);
	level->correlation_known = true;
	return level->correlated;
}

/* Is it a CTE that is computed by itself, whatever its readers ask of it? */
bool
sj_is_stored(const SjQueryLevel *level)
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

static SjQueryLevel *
make_level(Query *query, SjQueryLevel *parent)
{
	SjQueryLevel *level = palloc0(sizeof(SjQueryLevel));

	level->query = query;
	level->parent = parent;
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
find_condition(Collector *collector, const Node *expr)
{
	List *conditions = collector->level->scope.conditions;
	int count = list_length(conditions);

	for (int i = 0; i < count; i++)
	{
		int position = (collector->next_condition + i) % count;
		SjCondition *condition = list_nth(conditions, position);

		if (condition->expr == expr)
		{
			collector->next_condition = position + 1;
			return condition;
		}
	}
	return NULL;
}

static bool
visit_sublinks(Node *node, Collector *collector)
{
	const Node *whole = node;
	bool negated;

	if (node == NULL)
		return false;

	CHECK_FOR_INTERRUPTS();
	negated = is_notclause(node) && IsA(get_notclausearg(node), SubLink);
	if (negated)
		node = (Node *) get_notclausearg(node);

	if (IsA(node, SubLink))
	{
		SubLink *sublink = (SubLink *) node;
		SjQueryLevel *parent = collector->level;
		SjQueryLevel *child =
			make_level(castNode(Query, sublink->subselect), parent);

		child->sublink = sublink;
		child->negated = negated;
		child->condition = find_condition(collector, whole);
		parent->sublinks = lappend(parent->sublinks, child);
		visit(child, &collector->levels);
		return visit_sublinks(sublink->testexpr, collector);
	}
	return expression_tree_walker(node, visit_sublinks, collector);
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
	{
		Collector collector = {level, *levels};

		query_tree_walker(query, visit_sublinks, &collector,
						  QTW_IGNORE_RC_SUBQUERIES | QTW_IGNORE_JOINALIASES);
		*levels = collector.levels;
	}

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
