/*
 * sites.c
 *		Notes where a plan node evaluates something that can fail or has
 * effects.
 */
#include "postgres.h"

#include "access/transam.h"
#include "nodes/nodeFuncs.h"

#include "analyze/fallible.h"
#include "check/sites.h"
#include "common/compat.h"
#include "plantree/exprs.h"
#include "plantree/hazards.h"
#include "plantree/scan_notes.h"

/* The term is evaluated for the rows that node->facts describes so far. */
SjSite *
sj_add_site(SjCheckNode *node, SjTerm *term, bool has_effects)
{
	SjSite *site = palloc0(sizeof(SjSite));

	site->term = term;
	site->has_effects = has_effects;
	site->facts = node->facts;
	site->ahead = node->picks;
	if (term->is_risky || site->has_effects)
	{
		node->sites = lappend(node->sites, site);
		node->is_risky = true;
		node->has_effects |= site->has_effects;
	}
	return site;
}

static bool
has_effects(const SjCheckVisit *visit, Node *expr)
{
	return visit->may_have_effects &&
		   sj_evaluation_has_effects(visit->scope.stmt, expr);
}

SjSite *
sj_add_expression(SjCheckVisit *visit, SjCheckNode *node, Node *expr)
{
	Bitmapset *picks = node->picks; /* before its own subplans add theirs */
	SjSite *site = sj_add_site(node, sj_term_of(&visit->scope, expr),
							   has_effects(visit, expr));

	site->ahead = picks;
	return site;
}

/* The executor tests them in the order of their list, until one is false. */
void
sj_add_quals(SjCheckVisit *visit, List *quals)
{
	ListCell *lc;

	foreach (lc, quals)
	{
		SjSite *site = sj_add_expression(visit, visit->node, lfirst(lc));

		sj_add_fact(visit->numbering, &visit->node->facts, site->term->exact);
		visit->qual_sites = lappend(visit->qual_sites, site);
	}
}

/* Loose fingerprints do not tell subqueries apart, so those need the exact. */
static void
note_qual(SjCheckVisit *visit, const SjTerm *term)
{
	sj_add_fact(visit->numbering, &visit->node->quals,
				term->has_call ? term->exact : term->loose);
}

/* Call once the node has all of its quals. */
void
sj_note_quals_ahead(SjCheckVisit *visit)
{
	SjCheckNode *node = visit->node;

	for (int i = list_length(visit->qual_sites) - 1; i >= 0; i--)
	{
		SjSite *site = list_nth(visit->qual_sites, i);

		site->ahead = sj_unite_facts(site->ahead, node->quals);
		note_qual(visit, site->term);
		node->shape = sj_mix(node->shape, site->term->exact);
	}
}

/* Sorting or hashing calls the type's functions, which no expression shows. */
void
sj_add_comparison(SjCheckNode *input, SjTerm *key, Oid opno, Oid type,
				  Oid collation)
{
	SjTerm *term;

	if (!sj_key_can_fail(opno, type, collation))
		return;
	term = sj_new_term(
		sj_mix(T_SortGroupClause, opno >= FirstNormalObjectId ? opno : 0));
	term->is_risky = term->can_fail = true;
	sj_add_argument(term, sj_value_of(key));
	sj_add_site(input, term, false);
}

static void
compare_columns(SjCheckNode *node, int count, const AttrNumber *columns,
				const Oid *operators, const Oid *collations)
{
	ListCell *lc;

	foreach (lc, node->inputs)
	{
		SjCheckNode *input = lfirst(lc);

		for (int i = 0; i < count; i++)
		{
			SjTerm *key = list_nth(input->columns, columns[i] - 1);
			TargetEntry *entry =
				list_nth(input->plan->targetlist, columns[i] - 1);

			sj_add_comparison(input, key, operators[i],
							  exprType((Node *) entry->expr), collations[i]);
			node->operation =
				sj_mix(sj_mix(node->operation, key->exact), operators[i]);
		}
	}
}

#define COMPARE_COLUMNS(type, columns, operators, collations)                  \
	compare_columns(                                                           \
		node, ((type *) node->plan)->numCols, ((type *) node->plan)->columns,  \
		((type *) node->plan)->operators, ((type *) node->plan)->collations)

void
sj_add_sort_columns(SjCheckNode *node)
{
	if (IsA(node->plan, Sort) || IsA(node->plan, IncrementalSort))
		COMPARE_COLUMNS(Sort, sortColIdx, sortOperators, collations);
	else if (IsA(node->plan, MergeAppend))
		COMPARE_COLUMNS(MergeAppend, sortColIdx, sortOperators, collations);
	else if (IsA(node->plan, Agg))
		COMPARE_COLUMNS(Agg, grpColIdx, grpOperators, grpCollations);
	else if (IsA(node->plan, Group))
		COMPARE_COLUMNS(Group, grpColIdx, grpOperators, grpCollations);
	else if (IsA(node->plan, Unique))
		COMPARE_COLUMNS(Unique, uniqColIdx, uniqOperators, uniqCollations);
}

/* A Gather runs the InitPlans of its workers before it starts them. */
static List *
parameters_for_workers(const Plan *plan)
{
	const Bitmapset *ids =
		IsA(plan, Gather)		 ? ((const Gather *) plan)->initParam
		: IsA(plan, GatherMerge) ? ((const GatherMerge *) plan)->initParam
								 : NULL;
	List *params = NIL;

	for (int id = -1; (id = bms_next_member(ids, id)) >= 0;)
	{
		Param *param = makeNode(Param);

		param->paramkind = PARAM_EXEC;
		param->paramid = id;
		params = lappend(params, param);
	}
	return params;
}

/*
 * A ForeignScan for a join or a grouping does not show what the remote server
 * evaluates, so go by all the expressions of its query level.
 */
static bool
level_can_fail(const PlannedStmt *stmt, const Bitmapset *tables)
{
	const SjScanNote *note =
		sj_scan_note(stmt, Max(bms_next_member(tables, 0), 0));

	return note == NULL ||
		   sj_can_fail(note->root,
					   (Node *) list_make3(note->root->parse->jointree,
										   note->root->parse->havingQual,
										   note->root->processed_tlist));
}

/*
 * Can the node fail though none of its expressions can?  A recursion may have
 * no end, and another extension's join may do anything.
 */
static bool
may_fail_unseen(const PlannedStmt *stmt, const Plan *plan)
{
	if (sj_scanned_relid(plan) != 0)
		return false;
	if (IsA(plan, ForeignScan))
		return level_can_fail(stmt, ((const ForeignScan *) plan)->fs_relids);
	return IsA(plan, RecursiveUnion) || IsA(plan, CustomScan);
}

/*
 * ModifyTable checks constraints and fires triggers, which can fail.  Any plan
 * gives it the same rows, unless something below it picks among rows.
 */
void
sj_add_write(SjCheckNode *node)
{
	SjTerm *write = sj_new_term(T_ModifyTable);

	write->is_risky = write->can_fail = node->has_picks;
	sj_add_site(node, write, false);
}

/*
 * Index conditions, a function in FROM, a LIMIT's count, RETURNING and the like
 * each have their own rule for when they are evaluated.  So they make one site
 * together, which matches only that of the same kind of node with the same
 * expressions.  Returns them as facts.
 */
Bitmapset *
sj_add_special_site(SjCheckVisit *visit)
{
	SjCheckNode *node = visit->node;
	Plan *plan = node->plan;
	List *exprs = list_make2(sj_special_expressions(visit->scope.stmt, plan),
							 parameters_for_workers(plan));
	SjTerm *special = sj_new_term(nodeTag(plan));
	Bitmapset *picks = node->picks;
	Bitmapset *facts = NULL;
	SjSite *site;
	ListCell *lc;

	foreach (lc, sj_terms_of(&visit->scope, exprs))
	{
		sj_add_argument(special, lfirst(lc));
		if (!IsA(plan, ValuesScan))
			sj_add_fact(visit->numbering, &facts,
						((SjTerm *) lfirst(lc))->exact);
	}
	if (IsA(plan, ForeignScan))
		special->exact = sj_mix_text(
			special->exact, nodeToString(((ForeignScan *) plan)->fdw_private));
	if (may_fail_unseen(visit->scope.stmt, plan))
	{
		special->is_risky = special->can_fail = true;
		foreach (lc, node->inputs)
			special->exact =
				sj_mix(special->exact, ((SjCheckNode *) lfirst(lc))->shape);
	}
	if (IsA(plan, Limit) || IsA(plan, ProjectSet) ||
		(IsA(plan, Result) && facts != NULL))
		note_qual(visit, special);

	node->operation = sj_mix(node->operation, special->exact);
	site = sj_add_site(node, special, has_effects(visit, (Node *) exprs));
	site->facts = NULL;
	site->ahead = picks;
	sj_add_fact(visit->numbering, &site->ahead, sj_mix(0, special->loose));
	return facts;
}
