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

#include "analyze/reads.h"
#include "analyze/shapes.h"
#include "common/finder.h"

typedef struct ReadSearch
{
	SjQueryLevel *level;
	SjRead where; /* place, condition and output of what is being searched */
	bool aliased; /* inside the expansion of a join's alias */
} ReadSearch;

static void find_reads(const void *tree, ReadSearch search);

static void
add_read(ReadSearch search, Var *var, const Node *parent)
{
	SjQueryLevel *level = search.level;
	SjCondition *condition = search.where.condition;
	RangeTblEntry *rte = rt_fetch(var->varno, level->query->rtable);
	SjRead *read;

	if (rte->rtekind == RTE_JOIN)
	{
		search.aliased = true;
		find_reads(var->varattno == InvalidAttrNumber
					   ? rte->joinaliasvars
					   : list_nth(rte->joinaliasvars, var->varattno - 1),
				   search);
		return;
	}

	read = palloc(sizeof(SjRead));
	*read = search.where;
	read->var = var;
	read->column = var->varattno;
	if (parent != NULL && (IsA(parent, OpExpr) || IsA(parent, NullTest)))
		read->consumer = parent;
	if (search.aliased)
		*read = (SjRead){.var = var, .place = SJ_AMONG_JOINS};

	level->reads[var->varno] = lappend(level->reads[var->varno], read);
	if (condition != NULL)
		condition->tables = bms_add_member(condition->tables, (int) var->varno);
}

static bool
note_var(Node *node, SjFinder *finder)
{
	const ReadSearch *search = finder->arg;
	Var *var = (Var *) sj_strip_relabels(node);

	if (!IsA(var, Var))
		return false;

	finder->skip_children = true;
	if (var->varlevelsup == finder->depth)
		add_read(*search, var, finder->parent);
	else if (var->varlevelsup > finder->depth &&
			 search->where.condition != NULL)
		search->where.condition->correlated = true;
	return false;
}

static void
find_reads(const void *tree, ReadSearch search)
{
	sj_find_in_query(tree, note_var, &search, 0);
}

static void
read_among_joins(SjQueryLevel *level)
{
	ReadSearch search = {level, {.place = SJ_AMONG_JOINS}};
	ListCell *lc;

	foreach (lc, level->scope.outer_joins)
		find_reads(sj_beyond_scope(lfirst(lc)), search);

	foreach (lc, level->query->rtable)
		if (lfirst_node(RangeTblEntry, lc)->lateral)
			find_reads(lfirst(lc), search);
}

/* Fill in level->reads, and the tables that each condition reads. */
void
sj_find_reads(SjQueryLevel *level)
{
	Query above;
	ListCell *lc;

	if (level->reads != NULL)
		return;
	level->reads =
		palloc0((list_length(level->query->rtable) + 1) * sizeof(List *));

	foreach (lc, level->scope.conditions)
		find_reads(
			((SjCondition *) lfirst(lc))->expr,
			(ReadSearch){level,
						 {.place = SJ_IN_CONDITION, .condition = lfirst(lc)}});
	foreach (lc, level->query->targetList)
		find_reads(
			lfirst(lc),
			(ReadSearch){level, {.place = SJ_IN_OUTPUT, .output = lfirst(lc)}});
	read_among_joins(level);

	above = sj_clauses_above_joins(level->query);
	above.targetList = NIL;
	find_reads(&above, (ReadSearch){level, {.place = SJ_ABOVE_JOINS}});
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
			use->needed = true;
			use->exposed |= above->exposed;
			use->operators =
				list_concat_unique(use->operators, above->operators);
			return;
		}
	}

	if (read->consumer == NULL)
		expose(use);
	else if (IsA(read->consumer, OpExpr))
		add_operator(use, ((const OpExpr *) read->consumer)->opno,
					 ((const OpExpr *) read->consumer)->inputcollid);
	else
		use->needed = true;
}

static void
add_sublink_use(const SubLink *sublink, AttrNumber column, SjUse *use)
{
	const OpExpr *op = sj_comparison_of_column(sublink, column);

	if (op != NULL)
		add_operator(use, op->opno, op->inputcollid);
	else if (sublink->subLinkType != EXISTS_SUBLINK)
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
