/*
 * reads.c
 *		Where a level's columns are read, and what becomes of their values.
 *
 * A view or CTE often selects columns that nobody looks at, so a column in a
 * target list is followed upwards until something really uses it.
 */
#include "postgres.h"

#include "miscadmin.h"
#include "nodes/nodeFuncs.h"
#include "optimizer/optimizer.h"
#include "parser/parsetree.h"
#include "rewrite/rewriteManip.h"

#include "analyze/columns.h"
#include "analyze/reads.h"
#include "common/compat.h"

typedef struct Reader
{
	SjQueryLevel *level;
	Index depth;  /* how many sublinks or lateral subqueries deep */
	bool aliased; /* inside the expansion of a join's alias */
	SjRead where; /* place, condition and output of what is being walked */
} Reader;

static bool find_reads(Node *node, Reader *reader);

static void
read_join_alias(const Reader *reader, const RangeTblEntry *join,
				AttrNumber column)
{
	Reader expansion = *reader;

	expansion.depth = 0;
	expansion.aliased = true;
	find_reads(column == InvalidAttrNumber
				   ? (Node *) join->joinaliasvars
				   : list_nth(join->joinaliasvars, column - 1),
			   &expansion);
}

static void
read_var(Reader *reader, Var *var, Node *consumer)
{
	SjQueryLevel *level = reader->level;
	SjCondition *condition = reader->where.condition;
	RangeTblEntry *rte;
	SjRead *read;

	if (var->varlevelsup > reader->depth && condition != NULL)
		condition->correlated = true;
	if (var->varlevelsup != reader->depth)
		return;

	rte = rt_fetch(var->varno, level->query->rtable);
	if (rte->rtekind == RTE_JOIN)
	{
		read_join_alias(reader, rte, var->varattno);
		return;
	}

	read = palloc(sizeof(SjRead));
	*read = reader->where;
	read->var = var;
	read->column = var->varattno;
	read->consumer = consumer;
	if (reader->aliased)
		*read = (SjRead){.var = var, .place = SJ_AMONG_JOINS};

	level->reads[var->varno] = lappend(level->reads[var->varno], read);
	if (condition != NULL)
		condition->tables = bms_add_member(condition->tables, (int) var->varno);
}

static void
read_operand(Reader *reader, Node *operand, Node *consumer)
{
	Node *bare = sj_strip_relabels(operand);

	check_stack_depth();
	CHECK_FOR_INTERRUPTS();
	if (IsA(bare, Var))
		read_var(reader, (Var *) bare, consumer);
	else
		find_reads(bare, reader);
}

static bool
find_reads(Node *node, Reader *reader)
{
	ListCell *lc;

	if (node == NULL)
		return false;

	CHECK_FOR_INTERRUPTS();
	if (IsA(node, Var))
	{
		read_var(reader, (Var *) node, NULL);
		return false;
	}

	if (IsA(node, OpExpr))
	{
		foreach (lc, ((OpExpr *) node)->args)
			read_operand(reader, lfirst(lc), node);
	}
	else if (IsA(node, NullTest))
		read_operand(reader, (Node *) ((NullTest *) node)->arg, node);
	else if (IsA(node, Query))
	{
		reader->depth++;
		query_tree_walker((Query *) node, find_reads, reader, 0);
		reader->depth--;
	}
	else
		expression_tree_walker(node, find_reads, reader);
	return false;
}

static void
read_among_joins(SjQueryLevel *level)
{
	Reader reader = {.level = level, .where.place = SJ_AMONG_JOINS};
	ListCell *lc;

	foreach (lc, level->scope.outer_joins)
	{
		JoinExpr *join = lfirst(lc);

		find_reads(join->quals, &reader);
		if (join->jointype != JOIN_LEFT)
			find_reads(join->larg, &reader);
		if (join->jointype != JOIN_RIGHT)
			find_reads(join->rarg, &reader);
	}

	foreach (lc, level->query->rtable)
	{
		RangeTblEntry *rte = lfirst(lc);

		if (rte->lateral)
			range_table_entry_walker(rte, find_reads, &reader, 0);
	}
}

/* Whatever clauses a version has beyond those that are walked separately. */
static void
read_above_joins(SjQueryLevel *level)
{
	Reader reader = {.level = level, .where.place = SJ_ABOVE_JOINS};
	Query rest = *level->query;
	ListCell *lc;

	rest.targetList = NIL;
	rest.jointree = NULL;
	query_tree_walker(&rest, find_reads, &reader,
					  QTW_IGNORE_RANGE_TABLE | QTW_IGNORE_CTE_SUBQUERIES);

	foreach (lc, rest.rtable)
		find_reads((Node *) sj_group_exprs(lfirst(lc)), &reader);
}

/* Fill in level->reads, and the tables that each condition reads. */
void
sj_find_reads(SjQueryLevel *level)
{
	Reader reader = {.level = level};
	ListCell *lc;

	if (level->reads != NULL)
		return;
	level->reads =
		palloc0((list_length(level->query->rtable) + 1) * sizeof(List *));

	foreach (lc, level->scope.conditions)
	{
		reader.where =
			(SjRead){.place = SJ_IN_CONDITION, .condition = lfirst(lc)};
		find_reads(reader.where.condition->expr, &reader);
	}
	foreach (lc, level->query->targetList)
	{
		reader.where = (SjRead){.place = SJ_IN_OUTPUT, .output = lfirst(lc)};
		find_reads((Node *) reader.where.output->expr, &reader);
	}
	read_among_joins(level);
	read_above_joins(level);
}

/* Every SjRead of one range table entry. */
List *
sj_reads_of(SjQueryLevel *level, int rtindex)
{
	sj_find_reads(level);
	return level->reads[rtindex];
}

static void
expose(SjUse *use)
{
	use->needed = true;
	use->exposed = true;
}

static void
add_operator(SjUse *use, Oid opno, Oid collation)
{
	OpExpr *op = makeNode(OpExpr);

	op->opno = opno;
	op->inputcollid = collation;
	use->needed = true;
	use->operators = list_append_unique(use->operators, op);
}

/* Add what one read does with its column. */
void
sj_add_read_use(SjQueryLevel *level, const SjRead *read, SjUse *use)
{
	if (read->place == SJ_IN_OUTPUT)
	{
		const SjUse *above = sj_output_use(level, read->output);
		Node *expr = (Node *) read->output->expr;

		if (!above->needed)
			return;

		if (read->column != InvalidAttrNumber &&
			sj_strip_relabels(expr) == (Node *) read->var)
		{
			use->needed |= above->needed;
			use->exposed |= above->exposed;
			use->operators =
				list_concat_unique(use->operators, above->operators);
			return;
		}
	}

	if (read->consumer == NULL)
		expose(use);
	else if (IsA(read->consumer, OpExpr))
		add_operator(use, ((OpExpr *) read->consumer)->opno,
					 ((OpExpr *) read->consumer)->inputcollid);
	else
		use->needed = true;
}

static void
add_sublink_use(const SubLink *sublink, AttrNumber column, SjUse *use)
{
	Node *test = sublink->testexpr;
	List *comparisons;
	Node *comparison;

	if (sublink->subLinkType == EXISTS_SUBLINK)
		return;

	/* IN and its kin compare each column in turn, under one AND or OR. */
	comparisons = test != NULL && IsA(test, BoolExpr)
					  ? ((BoolExpr *) test)->args
					  : list_make1(test);
	comparison = column <= list_length(comparisons)
					 ? list_nth(comparisons, column - 1)
					 : NULL;

	if (is_opclause(comparison) &&
		IsA(sj_strip_relabels(get_rightop(comparison)), Param))
		add_operator(use, ((OpExpr *) comparison)->opno,
					 ((OpExpr *) comparison)->inputcollid);
	else
		expose(use);
}

static void
add_reference_use(const SjReference *reference, AttrNumber column, SjUse *use)
{
	List *reads = sj_reads_of(reference->level, reference->rtindex);
	ListCell *lc;

	/* A set operation reads its inputs without naming their columns. */
	if (reference->level->query->setOperations != NULL)
		expose(use);

	foreach (lc, reads)
	{
		const SjRead *read = lfirst(lc);

		if (read->column == column || read->column == InvalidAttrNumber)
			sj_add_read_use(reference->level, read, use);
	}
}

static void
find_output_use(SjQueryLevel *level, const TargetEntry *output, SjUse *use)
{
	Query *query = level->query;
	ListCell *lc;

	if (level->parent == NULL || output->resjunk ||
		expression_returns_set((Node *) output->expr))
	{
		expose(use);
		return;
	}

	if (output->ressortgroupref != 0)
	{
		SortGroupClause *distinct = get_sortgroupref_clause_noerr(
			output->ressortgroupref, query->distinctClause);

		if (distinct != NULL && query->sortClause == NIL)
			add_operator(use, distinct->eqop,
						 exprCollation((Node *) output->expr));
		else
			expose(use);
	}

	if (level->sublink != NULL)
		add_sublink_use(level->sublink, output->resno, use);
	foreach (lc, level->references)
		add_reference_use(lfirst(lc), output->resno, use);
}

/* What becomes of one entry of a level's target list. */
const SjUse *
sj_output_use(SjQueryLevel *level, const TargetEntry *output)
{
	static const SjUse written = {.needed = true, .exposed = true};
	Query *query = level->query;
	SjUse **use;

	check_stack_depth();
	CHECK_FOR_INTERRUPTS();
	if (query->commandType != CMD_SELECT)
		return &written;

	if (level->output_uses == NULL)
		level->output_uses =
			palloc0(list_length(query->targetList) * sizeof(SjUse *));

	use = &level->output_uses[output->resno - 1];
	if (*use == NULL)
	{
		*use = palloc0(sizeof(SjUse));
		find_output_use(level, output, *use);
	}
	return *use;
}

/*
 * May an output be replaced by a NULL?  An aggregate in it may be what makes
 * the level return one row, and a subquery has privileges to be checked.
 */
bool
sj_output_is_unused(SjQueryLevel *level, const TargetEntry *output)
{
	return !level->query->hasAggs && !sj_output_use(level, output)->needed &&
		   !checkExprHasSubLink((Node *) output->expr);
}
