/*
 * sites.c
 *		Where a plan node evaluates something that is at risk.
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

/* The term meets the rows that the step has so far. */
SjSite *
sj_add_site(SjStep *step, SjTerm *term, bool has_effects)
{
	SjSite *site = palloc0(sizeof(SjSite));

	site->term = term;
	site->has_effects = has_effects;
	site->facts = step->facts;
	site->later = step->choices;
	if (term->is_risky || site->has_effects)
	{
		step->sites = lappend(step->sites, site);
		step->is_risky = true;
		step->has_effects |= site->has_effects;
	}
	return site;
}

static bool
has_effects(const SjVisit *visit, Node *expr)
{
	return visit->may_have_effects &&
		   sj_evaluation_has_effects(visit->names.stmt, expr);
}

SjSite *
sj_add_expression(SjVisit *visit, SjStep *step, Node *expr)
{
	Bitmapset *choices = step->choices; /* before its own subplans add theirs */
	SjSite *site = sj_add_site(step, sj_term_of(&visit->names, expr),
							   has_effects(visit, expr));

	site->later = choices;
	return site;
}

/* Conditions are tested in the order of their list, until one fails. */
void
sj_add_conditions(SjVisit *visit, List *conditions)
{
	ListCell *lc;

	foreach (lc, conditions)
	{
		SjSite *site = sj_add_expression(visit, visit->step, lfirst(lc));

		sj_add_fact(visit->numbering, &visit->step->facts, site->term->exact);
		visit->tests = lappend(visit->tests, site);
	}
}

/* The loose print would take any two subqueries for the same. */
static void
add_condition(SjVisit *visit, const SjTerm *term)
{
	sj_add_fact(visit->numbering, &visit->step->conditions,
				term->has_call ? term->exact : term->loose);
}

void
sj_note_later_conditions(SjVisit *visit)
{
	SjStep *step = visit->step;

	for (int i = list_length(visit->tests) - 1; i >= 0; i--)
	{
		SjSite *site = list_nth(visit->tests, i);

		site->later = sj_unite_facts(site->later, step->conditions);
		add_condition(visit, site->term);
		step->shape = sj_mix(step->shape, site->term->exact);
	}
}

/* Sorting or hashing by a key calls functions that no expression shows. */
void
sj_add_comparison(SjStep *input, SjTerm *key, Oid opno, Oid type, Oid collation)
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
compare_columns(SjStep *step, int count, const AttrNumber *columns,
				const Oid *operators, const Oid *collations)
{
	ListCell *lc;

	foreach (lc, step->inputs)
	{
		SjStep *input = lfirst(lc);

		for (int i = 0; i < count; i++)
		{
			SjTerm *key = list_nth(input->columns, columns[i] - 1);
			TargetEntry *entry =
				list_nth(input->plan->targetlist, columns[i] - 1);

			sj_add_comparison(input, key, operators[i],
							  exprType((Node *) entry->expr), collations[i]);
			step->source =
				sj_mix(sj_mix(step->source, key->exact), operators[i]);
		}
	}
}

#define COMPARE_COLUMNS(type, columns, operators, collations)                  \
	compare_columns(                                                           \
		step, ((type *) step->plan)->numCols, ((type *) step->plan)->columns,  \
		((type *) step->plan)->operators, ((type *) step->plan)->collations)

void
sj_add_sort_keys(SjStep *step)
{
	if (IsA(step->plan, Sort) || IsA(step->plan, IncrementalSort))
		COMPARE_COLUMNS(Sort, sortColIdx, sortOperators, collations);
	else if (IsA(step->plan, MergeAppend))
		COMPARE_COLUMNS(MergeAppend, sortColIdx, sortOperators, collations);
	else if (IsA(step->plan, Agg))
		COMPARE_COLUMNS(Agg, grpColIdx, grpOperators, grpCollations);
	else if (IsA(step->plan, Group))
		COMPARE_COLUMNS(Group, grpColIdx, grpOperators, grpCollations);
	else if (IsA(step->plan, Unique))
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

/* The plan does not say which conditions a remote join or grouping has. */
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

/* A recursion may have no end. */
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
sj_add_write(SjStep *step)
{
	SjTerm *write = sj_new_term(T_ModifyTable);

	write->is_risky = write->can_fail = step->has_choices;
	sj_add_site(step, write, false);
}

/*
 * Index conditions, a function in FROM, a LIMIT's count, RETURNING and the like
 * have rules of their own for when they run.  So they are one site together,
 * which is like no other than that of the same node.  Returns their facts.
 */
Bitmapset *
sj_add_source(SjVisit *visit)
{
	SjStep *step = visit->step;
	Plan *plan = step->plan;
	List *exprs = list_make2(sj_special_expressions(visit->names.stmt, plan),
							 parameters_for_workers(plan));
	SjTerm *source = sj_new_term(nodeTag(plan));
	Bitmapset *choices = step->choices;
	Bitmapset *facts = NULL;
	SjSite *site;
	ListCell *lc;

	foreach (lc, sj_terms_of(&visit->names, exprs))
	{
		sj_add_argument(source, lfirst(lc));
		if (!IsA(plan, ValuesScan))
			sj_add_fact(visit->numbering, &facts,
						((SjTerm *) lfirst(lc))->exact);
	}
	if (IsA(plan, ForeignScan))
		source->exact = sj_mix_text(
			source->exact, nodeToString(((ForeignScan *) plan)->fdw_private));
	if (may_fail_unseen(visit->names.stmt, plan))
	{
		source->is_risky = source->can_fail = true;
		foreach (lc, step->inputs)
			source->exact =
				sj_mix(source->exact, ((SjStep *) lfirst(lc))->shape);
	}
	if (IsA(plan, Limit) || IsA(plan, ProjectSet) ||
		(IsA(plan, Result) && facts != NULL))
		add_condition(visit, source);

	step->source = sj_mix(step->source, source->exact);
	site = sj_add_site(step, source, has_effects(visit, (Node *) exprs));
	site->facts = NULL;
	site->later = choices;
	sj_add_fact(visit->numbering, &site->later, sj_mix(0, source->loose));
	return facts;
}
