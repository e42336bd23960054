/*
 * variant.c
 *		One way of writing a statement: Query in, Query out.
 */
#include "postgres.h"

#include "miscadmin.h"

#include "analyze/failures.h"
#include "analyze/privileges.h"
#include "rewrite/describe.h"
#include "rewrite/placeholders.h"
#include "rewrite/rewrites.h"
#include "rewrite/variant.h"

typedef struct Rewriter
{
	SjVariant *variant;
	const Query *statement;
	const SjLimits *limits;
	List *levels; /* of variant->query, or NIL since it changed */
	int new_joins;
	SjVerdict obstacle; /* to any rewrite of this statement */
} Rewriter;

static bool
is_alike(const SjMatchId *a, const SjMatchId *b)
{
	return a->rewrite == b->rewrite && strcmp(a->table, b->table) == 0;
}

static SjMatchId *
name_match(const SjRewrite *rewrite, SjMatch *match, const List *earlier)
{
	SjMatchId *id = palloc0(sizeof(SjMatchId));

	id->rewrite = rewrite;
	id->table = match->table != NULL ? match->table->eref->aliasname : "";
	id->match = match;
	for (int i = list_length(earlier) - 1; i >= 0 && id->nth == 0; i--)
	{
		const SjMatchId *other = list_nth(earlier, i);

		if (is_alike(id, other))
			id->nth = other->nth + 1;
	}
	return id;
}

static SjVeto
find_veto(const SjLimits *limits, const SjMatchId *id)
{
	ListCell *lc;

	foreach (lc, limits->vetoed)
	{
		const SjMatchId *vetoed = lfirst(lc);

		if (is_alike(id, vetoed) && id->nth == vetoed->nth)
			return vetoed->veto;
	}
	if (limits->all.verdict != SJ_ACCEPT || sj_is_forced(id->rewrite))
		return limits->all;
	if (limits->unforced.verdict != SJ_ACCEPT ||
		id->rewrite->check_gain == NULL)
		return limits->unforced;
	return (SjVeto){id->rewrite->check_gain(id->match, limits->written, NULL)};
}

/* The checks that depend on the variant being made, not on the match. */
static SjVerdict
check_candidate(const Rewriter *rewriter, SjMatchId *candidate, int new_joins)
{
	const SjLimits *limits = rewriter->limits;
	const SjMatch *match = candidate->match;

	if (sj_feature_mode(candidate->rewrite->feature) == SJ_MODE_OFF)
		return SJ_REFUSE_SETTING_OFF;
	if (limits->first_only)
		return SJ_ACCEPT;
	if (rewriter->obstacle != SJ_ACCEPT)
		return rewriter->obstacle;
	if (sj_level_guards_constant(match->level))
		return SJ_REFUSE_MAY_RAISE_ERROR;
	if (match->needs_unhashed && limits->hashed)
		return SJ_REFUSE_SHIELDS_CONDITION;

	candidate->veto = find_veto(limits, candidate);
	if (candidate->veto.verdict != SJ_ACCEPT)
		return candidate->veto.verdict;
	return new_joins + match->new_joins > limits->max_new_joins
			   ? SJ_REFUSE_TOO_MANY_JOINS
			   : SJ_ACCEPT;
}

/* Every candidate, with its verdict.  Returns those that are accepted. */
static List *
find_candidates(Rewriter *rewriter, const SjRewrite *rewrite, List **candidates)
{
	List *matches = NIL;
	List *accepted = NIL;
	int new_joins = rewriter->new_joins;
	ListCell *lc;

	if (rewriter->levels == NIL)
		rewriter->levels = sj_collect_levels(rewriter->variant->query);

	foreach (lc, rewriter->levels)
	{
		CHECK_FOR_INTERRUPTS();
		matches = list_concat(matches, rewrite->find(lfirst(lc)));
	}

	*candidates = NIL;
	foreach (lc, matches)
	{
		SjMatch *match = lfirst(lc);
		SjMatchId *candidate = name_match(rewrite, match, *candidates);

		CHECK_FOR_INTERRUPTS();
		*candidates = lappend(*candidates, candidate);
		if (match->verdict == SJ_ACCEPT)
			match->verdict = check_candidate(rewriter, candidate, new_joins);
		if (match->verdict == SJ_ACCEPT)
		{
			accepted = lappend(accepted, candidate);
			new_joins += match->new_joins;
		}
	}
	return accepted;
}

static void
apply_candidates(Rewriter *rewriter, const SjRewrite *rewrite, List *accepted)
{
	SjVariant *variant = rewriter->variant;
	ListCell *lc;

	foreach (lc, accepted)
	{
		SjMatchId *candidate = lfirst(lc);
		SjMatch *match = candidate->match;
		ListCell *next = lnext(accepted, lc);

		CHECK_FOR_INTERRUPTS();
		rewrite->apply(match, &variant->needs);
		rewriter->new_joins += match->new_joins;
		variant->matches = lappend(variant->matches, candidate);
		if (next == NULL ||
			((SjMatchId *) lfirst(next))->match->level != match->level)
		{
			sj_store_conditions(match->level);
			sj_remove_placeholders(match->level->query);
		}
	}

	variant->rewrites =
		list_append_unique_ptr(variant->rewrites, (void *) rewrite);
	rewriter->levels = NIL;
}

/* Returns whether the rewrites after it should run. */
static bool
run_rewrite(Rewriter *rewriter, const SjRewrite *rewrite)
{
	SjVariant *variant = rewriter->variant;
	List *candidates;
	List *accepted = find_candidates(rewriter, rewrite, &candidates);
	ListCell *lc;

	if (accepted != NIL && rewriter->limits->first_only)
	{
		variant->matches = list_make1(linitial(accepted));
		return false;
	}

	if (accepted != NIL && variant->query == rewriter->statement)
	{
		/* Only a match is worth a copy; find it again in there. */
		if (!sj_may_select_all(rewriter->levels))
			rewriter->obstacle = SJ_REFUSE_NO_PRIVILEGE;
		else if (sj_has_ungroupable_operator((Node *) variant->query, NULL))
			rewriter->obstacle = SJ_REFUSE_MAY_RAISE_ERROR;
		else
		{
			variant->query = copyObject(variant->query);
			rewriter->levels = NIL;
		}
		accepted = find_candidates(rewriter, rewrite, &candidates);
	}

	foreach (lc, candidates)
	{
		const SjMatchId *candidate = lfirst(lc);

		/* A veto is not the fault of any column. */
		if (candidate->veto.verdict != SJ_ACCEPT)
			candidate->match->column = NULL;
		sj_record_match(rewrite, candidate->match, candidate->veto.why);
	}
	if (accepted != NIL)
		apply_candidates(rewriter, rewrite, accepted);
	return true;
}

static void
run_rewrites(Rewriter *rewriter)
{
	for (const SjRewrite *const *next = sj_rewrites; *next != NULL; next++)
	{
		/* The log also says what a feature that is off could do. */
		if ((sj_feature_mode((*next)->feature) != SJ_MODE_OFF ||
			 sj_log_active()) &&
			!run_rewrite(rewriter, *next))
			return;
	}
}

/* Apply what the limits allow, leaving the statement itself as it is. */
SjVariant *
sj_make_variant(Query *statement, const SjLimits *limits)
{
	SjVariant *variant = palloc0(sizeof(SjVariant));
	Rewriter rewriter = {variant, statement, limits};

	variant->query = statement;
	run_rewrites(&rewriter);
	variant->decisions = sj_take_decisions(&variant->tally);
	return variant;
}
