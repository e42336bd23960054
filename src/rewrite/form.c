/*
 * form.c
 *		One way of writing a statement: Query in, Query out.
 */
#include "postgres.h"

#include "miscadmin.h"

#include "rewrite/details.h"
#include "rewrite/failures.h"
#include "rewrite/form.h"
#include "rewrite/privileges.h"

/*
 * DELETE USING leaves an EXISTS in which a self-join can be rewritten.  A
 * self-join under DISTINCT is better off as an aggregate than as a semi join.
 * NOT IN comes last, once every condition has found its level.
 */
static const SjRewrite *const rewrites[] = {
	&sj_left_join_rewrite,	   &sj_delete_using_rewrite, &sj_self_join_rewrite,
	&sj_distinct_join_rewrite, &sj_not_in_rewrite,
};

typedef struct Rewriter
{
	SjForm *form;
	const Query *statement;
	SjLimits limits;
	List *levels; /* of form->query, or NIL since it changed */
	int new_joins;
	bool denied; /* the role lacks a privilege */
} Rewriter;

/* The checks that depend on the form being made, not on the match. */
static SjVerdict
check_match(const Rewriter *rewriter, const SjRewrite *rewrite,
			const SjMatch *match, int new_joins)
{
	if ((rewriter->form->allowed & SJ_FEATURE_BIT(rewrite->feature)) == 0)
		return SJ_REFUSE_SETTING_OFF;
	if (rewriter->denied)
		return SJ_REFUSE_NO_PRIVILEGE;
	if (new_joins + match->new_joins > SJ_MAX_NEW_JOINS)
		return SJ_REFUSE_TOO_MANY_JOINS;
	if (sj_level_guards_constant(match->level))
		return SJ_REFUSE_MAY_RAISE_ERROR;
	if (match->needs_unhashed && rewriter->limits.hashed)
		return SJ_REFUSE_SHIELDS_CONDITION;
	return match->needs_recheck ? rewriter->limits.recheck : SJ_ACCEPT;
}

/* Every candidate, with its verdict.  Returns those that are accepted. */
static List *
find_matches(Rewriter *rewriter, const SjRewrite *rewrite, List **candidates)
{
	List *accepted = NIL;
	int new_joins = rewriter->new_joins;
	ListCell *lc;

	if (rewriter->levels == NIL)
		rewriter->levels = sj_collect_levels(rewriter->form->query);

	*candidates = NIL;
	foreach (lc, rewriter->levels)
	{
		CHECK_FOR_INTERRUPTS();
		*candidates = list_concat(*candidates, rewrite->find(lfirst(lc)));
	}

	foreach (lc, *candidates)
	{
		SjMatch *match = lfirst(lc);

		if (match->verdict == SJ_ACCEPT)
			match->verdict = check_match(rewriter, rewrite, match, new_joins);
		if (match->verdict == SJ_ACCEPT)
		{
			accepted = lappend(accepted, match);
			new_joins += match->new_joins;
		}
	}
	return accepted;
}

static void
apply_matches(Rewriter *rewriter, const SjRewrite *rewrite, List *matches)
{
	SjForm *form = rewriter->form;
	ListCell *lc;

	foreach (lc, matches)
	{
		SjMatch *match = lfirst(lc);
		ListCell *next = lnext(matches, lc);

		CHECK_FOR_INTERRUPTS();
		rewrite->apply(match, &form->needs);
		rewriter->new_joins += match->new_joins;
		if (next == NULL || ((SjMatch *) lfirst(next))->level != match->level)
			sj_store_conditions(match->level);
	}

	form->rewrites = lappend(form->rewrites, (void *) rewrite);
	form->features |= SJ_FEATURE_BIT(rewrite->feature);
	form->matches += list_length(matches);
	rewriter->levels = NIL;
}

static void
run_rewrite(Rewriter *rewriter, const SjRewrite *rewrite)
{
	SjForm *form = rewriter->form;
	List *candidates;
	List *accepted = find_matches(rewriter, rewrite, &candidates);
	ListCell *lc;

	if (accepted != NIL && form->query == rewriter->statement)
	{
		/* The first match is what pays for a copy; find it again in there. */
		rewriter->denied = !sj_may_select_all(rewriter->levels);
		if (!rewriter->denied)
		{
			form->query = copyObject(form->query);
			rewriter->levels = NIL;
		}
		accepted = find_matches(rewriter, rewrite, &candidates);
	}

	foreach (lc, candidates)
		sj_record_match(rewrite, lfirst(lc));
	if (accepted != NIL)
		apply_matches(rewriter, rewrite, accepted);
}

/*
 * Apply the rewrites of some features, leaving the statement itself as it is.
 */
SjForm *
sj_make_form(Query *statement, bits32 features, SjLimits limits)
{
	SjForm *form = palloc0(sizeof(SjForm));
	Rewriter rewriter = {form, statement, limits};

	form->query = statement;
	form->allowed = features;
	for (size_t i = 0; i < lengthof(rewrites); i++)
	{
		SjFeature feature = rewrites[i]->feature;

		if ((features & SJ_FEATURE_BIT(feature)) != 0 ||
			(sj_log_active() && sj_feature_mode(feature) == SJ_MODE_OFF))
			run_rewrite(&rewriter, rewrites[i]);
	}

	form->decisions = sj_log->decisions;
	sj_log->decisions = NIL;
	return form;
}

bool
sj_needs_recheck(const SjForm *form)
{
	return form->needs.rechecks.not_ins > 0 ||
		   form->needs.rechecks.delete_using;
}
