/*
 * variant.c
 *		One way of writing a statement: Query in, Query out.
 */
#include "postgres.h"

#include "miscadmin.h"

#include "rewrite/describe.h"
#include "analyze/failures.h"
#include "rewrite/variant.h"
#include "analyze/privileges.h"

static const SjRewrite *const *const stages[] = {
	sj_early_rewrites, sj_join_rewrites, sj_late_rewrites, sj_key_rewrites};

typedef struct Rewriter
{
	SjVariant *variant;
	const Query *statement;
	SjLimits limits;
	List *levels; /* of variant->query, or NIL since it changed */
	int new_joins;
	bool denied; /* the role lacks a privilege */
} Rewriter;

/* The checks that depend on the variant being made, not on the match. */
static SjVerdict
check_match(const Rewriter *rewriter, const SjRewrite *rewrite,
			const SjMatch *match, int new_joins)
{
	if ((rewriter->variant->allowed & SJ_FEATURE_BIT(rewrite->feature)) == 0)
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
		rewriter->levels = sj_collect_levels(rewriter->variant->query);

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
	SjVariant *variant = rewriter->variant;
	ListCell *lc;

	foreach (lc, matches)
	{
		SjMatch *match = lfirst(lc);
		ListCell *next = lnext(matches, lc);

		CHECK_FOR_INTERRUPTS();
		rewrite->apply(match, &variant->needs);
		rewriter->new_joins += match->new_joins;
		if (next == NULL || ((SjMatch *) lfirst(next))->level != match->level)
			sj_store_conditions(match->level);
	}

	variant->rewrites = lappend(variant->rewrites, (void *) rewrite);
	variant->features |= SJ_FEATURE_BIT(rewrite->feature);
	variant->matches += list_length(matches);
	rewriter->levels = NIL;
}

static void
run_rewrite(Rewriter *rewriter, const SjRewrite *rewrite)
{
	SjVariant *variant = rewriter->variant;
	List *candidates;
	List *accepted = find_matches(rewriter, rewrite, &candidates);
	ListCell *lc;

	if (accepted != NIL && variant->query == rewriter->statement)
	{
		/* The first match is what pays for a copy; find it again in there. */
		rewriter->denied = !sj_may_select_all(rewriter->levels);
		if (!rewriter->denied)
		{
			variant->query = copyObject(variant->query);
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
SjVariant *
sj_make_variant(Query *statement, bits32 features, SjLimits limits)
{
	SjVariant *variant = palloc0(sizeof(SjVariant));
	Rewriter rewriter = {variant, statement, limits};

	variant->query = statement;
	variant->allowed = features;
	for (size_t i = 0; i < lengthof(stages); i++)
	{
		for (const SjRewrite *const *next = stages[i]; *next != NULL; next++)
		{
			SjFeature feature = (*next)->feature;

			if ((features & SJ_FEATURE_BIT(feature)) != 0 ||
				(sj_log_active() && sj_feature_mode(feature) == SJ_MODE_OFF))
				run_rewrite(&rewriter, *next);
		}
	}

	variant->decisions = sj_context->decisions;
	sj_context->decisions = NIL;
	return variant;
}

bool
sj_needs_recheck(const SjVariant *variant)
{
	return variant->needs.rechecks.not_ins > 0 ||
		   variant->needs.rechecks.delete_using;
}
