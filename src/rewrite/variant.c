/*
 * variant.c
 *		Makes one variant of a statement, by applying some of its matches.
 *
 * Most statements have no match, so sj_find_first_match() only looks for one.
 * The driver then calls sj_make_variant() for each set of matches that it wants
 * planned.  That goes on from the rewrite at which the search stopped.
 */
#include "postgres.h"

#include "access/transam.h"
#include "catalog/pg_type.h"
#include "miscadmin.h"
#include "utils/lsyscache.h"

#include "analyze/privileges.h"
#include "common/finder.h"
#include "rewrite/build/range_table.h"
#include "rewrite/describe.h"
#include "rewrite/rewrites.h"
#include "rewrite/variant.h"

typedef struct SjRewriter
{
	SjVariant *variant;
	const Query *statement;
	const SjLimits *limits; /* NULL while looking for the first match */
	const SjRewrite *const *next;
	List *levels; /* of variant->query, or NIL since it changed */
	List *found;  /* the next rewrite's matches, if known already */
	int new_joins;
	bool crowded; /* see is_crowded() */
	bool obstacle_known;
	SjVerdict obstacle; /* to any rewrite of this statement */
} SjRewriter;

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
veto_after_trial(const SjLimits *limits, const SjMatchId *id)
{
	ListCell *lc;

	foreach (lc, limits->vetoed)
	{
		const SjMatchId *vetoed = lfirst(lc);

		if (is_alike(id, vetoed) && id->nth == vetoed->nth)
			return vetoed->veto;
	}
	return (SjVeto){SJ_ACCEPT};
}

static SjVeto
find_veto(const SjRewriter *rewriter, const SjMatchId *id)
{
	const SjLimits *limits = rewriter->limits;
	bool forced = sj_is_forced(id->rewrite);

	if (limits->all.verdict != SJ_ACCEPT)
		return limits->all;
	if (!forced && limits->unforced.verdict != SJ_ACCEPT)
		return limits->unforced;
	if (rewriter->new_joins + id->match->new_joins > limits->max_new_joins ||
		(!forced && id->match->new_joins > 0 && rewriter->crowded))
		return (SjVeto){SJ_REFUSE_TOO_MANY_JOINS};
	if (forced || id->rewrite->check_gain == NULL)
		return (SjVeto){SJ_ACCEPT};
	return (SjVeto){id->rewrite->check_gain(id->match, limits->written, NULL)};
}

/*
 * The server may run a semi join by first grouping its right side with the
 * join's operator.  Grouping does not tell a function the types of its
 * arguments, and a polymorphic one in SQL or PL/pgSQL then fails.  The plan
 * check misses that, as stock compares the same values with the same operator.
 */
static bool
is_ungroupable_operator(Node *node, SjFinder *finder)
{
	const OpExpr *op = (OpExpr *) node;
	Oid left;
	Oid right;

	if (!IsA(node, OpExpr) || op->opno < FirstNormalObjectId)
		return false;
	op_input_types(op->opno, &left, &right);
	return IsPolymorphicType(right) && (op_hashjoinable(op->opno, right) ||
										op_mergejoinable(op->opno, right));
}

/* What rules out every rewrite.  It is first asked before any is applied. */
static SjVerdict
find_obstacle(SjRewriter *rewriter)
{
	if (rewriter->obstacle_known)
		return rewriter->obstacle;

	if (!sj_may_select_all(rewriter->levels))
		rewriter->obstacle = SJ_REFUSE_NO_PRIVILEGE;
	else if (sj_find_in_query(rewriter->variant->query, is_ungroupable_operator,
							  NULL, 0))
		rewriter->obstacle = SJ_REFUSE_MAY_RAISE_ERROR;
	rewriter->obstacle_known = true;
	return rewriter->obstacle;
}

/* The checks that depend on the variant being made, not on the match. */
static SjVerdict
check_candidate(SjRewriter *rewriter, SjMatchId *candidate)
{
	const SjMatch *match = candidate->match;

	if (sj_feature_mode(candidate->rewrite->feature) == SJ_MODE_OFF)
		return SJ_REFUSE_SETTING_OFF;

	/* The search for a first match would have stopped at this one. */
	Assert(rewriter->limits != NULL);

	/*
	 * A match that lost its trial still counts its joins.  Otherwise another
	 * would take its place, until all had been tried.
	 */
	candidate->veto = veto_after_trial(rewriter->limits, candidate);
	if (candidate->veto.verdict == SJ_ACCEPT)
	{
		candidate->veto = find_veto(rewriter, candidate);
		if (candidate->veto.verdict != SJ_ACCEPT)
			return candidate->veto.verdict;
	}
	rewriter->new_joins += match->new_joins;
	return candidate->veto.verdict != SJ_ACCEPT ? candidate->veto.verdict
												: find_obstacle(rewriter);
}

/* A level with a trait that the rewrite does not handle has only refusals. */
static List *
find_in_level(const SjRewrite *rewrite, SjQueryLevel *level)
{
	List *matches = rewrite->find(level);
	SjVerdict verdict =
		matches != NIL ? sj_check_traits(level, rewrite->handles) : SJ_ACCEPT;
	ListCell *lc;

	foreach (lc, verdict != SJ_ACCEPT ? matches : NIL)
	{
		SjMatch *match = lfirst(lc);

		match->verdict = verdict;
		match->column = NULL;
	}
	return matches;
}

static List *
find_matches(SjRewriter *rewriter, const SjRewrite *rewrite)
{
	List *matches = NIL;
	ListCell *lc;

	if (rewriter->levels == NIL)
		rewriter->levels = sj_collect_levels(rewriter->variant->query);

	foreach (lc, rewriter->levels)
	{
		CHECK_FOR_INTERRUPTS();
		matches = list_concat(matches, find_in_level(rewrite, lfirst(lc)));
	}
	return matches;
}

static SjMatch *
first_safe_match(const SjRewrite *rewrite, List *matches)
{
	ListCell *lc;

	if (sj_feature_mode(rewrite->feature) == SJ_MODE_OFF)
		return NULL;
	foreach (lc, matches)
	{
		if (((SjMatch *) lfirst(lc))->verdict == SJ_ACCEPT)
			return lfirst(lc);
	}
	return NULL;
}

/*
 * If the matches would add more joins than can ever be planned, the few that
 * fit would gain little.  They are all left to lookups.
 */
static bool
is_crowded(List *matches)
{
	int joins = 0;
	ListCell *lc;

	foreach (lc, matches)
	{
		const SjMatch *match = lfirst(lc);

		joins += match->verdict == SJ_ACCEPT ? match->new_joins : 0;
	}
	return joins > SJ_MAX_NEW_JOINS;
}

/* Give each match its verdict, and log it.  Returns the accepted ones' ids. */
static List *
judge_matches(SjRewriter *rewriter, const SjRewrite *rewrite, List *matches)
{
	List *candidates = NIL;
	List *accepted = NIL;
	ListCell *lc;

	rewriter->crowded = is_crowded(matches);
	foreach (lc, matches)
	{
		SjMatch *match = lfirst(lc);
		SjMatchId *candidate = name_match(rewrite, match, candidates);

		CHECK_FOR_INTERRUPTS();
		candidates = lappend(candidates, candidate);
		if (match->verdict == SJ_ACCEPT)
			match->verdict = check_candidate(rewriter, candidate);
		if (match->verdict == SJ_ACCEPT)
			accepted = lappend(accepted, candidate);

		/* A veto is not the fault of any column. */
		if (candidate->veto.verdict != SJ_ACCEPT)
			match->column = NULL;
		sj_record_match(rewrite, match, candidate->veto.why);
	}
	return accepted;
}

static void
apply_candidates(SjRewriter *rewriter, const SjRewrite *rewrite, List *accepted)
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
		variant->matches = lappend(variant->matches, candidate);
		if (next == NULL ||
			((SjMatchId *) lfirst(next))->match->level != match->level)
		{
			sj_store_conditions(match->level);
			sj_close_gaps(match->level->query);
		}
	}

	variant->rewrites =
		list_append_unique_ptr(variant->rewrites, (void *) rewrite);
	rewriter->levels = NIL;
}

/* Returns whether the rewrites after it should run. */
static bool
run_rewrite(SjRewriter *rewriter, const SjRewrite *rewrite)
{
	List *matches = rewriter->found != NIL ? rewriter->found
										   : find_matches(rewriter, rewrite);
	SjMatch *first =
		rewriter->limits == NULL ? first_safe_match(rewrite, matches) : NULL;
	List *accepted;

	if (first != NULL)
	{
		rewriter->found = matches;
		rewriter->variant->matches =
			list_make1(name_match(rewrite, first, NIL));
		return false;
	}

	rewriter->found = NIL;
	accepted = judge_matches(rewriter, rewrite, matches);
	if (accepted != NIL)
		apply_candidates(rewriter, rewrite, accepted);
	return true;
}

static SjVariant *
run_rewrites(SjRewriter *rewriter)
{
	SjVariant *variant = rewriter->variant;

	for (; *rewriter->next != NULL; rewriter->next++)
	{
		const SjRewrite *rewrite = *rewriter->next;

		/* The log also says what a feature that is off could do. */
		if ((sj_feature_mode(rewrite->feature) != SJ_MODE_OFF ||
			 sj_log_active()) &&
			!run_rewrite(rewriter, rewrite))
			break;
	}
	variant->decisions = sj_take_decisions(&variant->tally);
	return variant;
}

/*
 * Look for a match, and apply nothing.  A search in a copy of the statement
 * need not be repeated by sj_make_variant(), so copy it if a match is likely.
 */
SjVariant *
sj_find_first_match(Query *statement, bool in_copy)
{
	SjVariant *variant = palloc0(sizeof(SjVariant));

	variant->query = in_copy ? copyObject(statement) : statement;
	variant->search = palloc(sizeof(SjRewriter));
	*variant->search = (SjRewriter){variant, statement, .next = sj_rewrites};
	return run_rewrites(variant->search);
}

/* Apply what the limits allow to a copy, going on from the first match. */
SjVariant *
sj_make_variant(const SjVariant *first, const SjLimits *limits)
{
	SjRewriter rewriter = *first->search;

	rewriter.variant = palloc0(sizeof(SjVariant));
	rewriter.variant->query = first->query;
	rewriter.limits = limits;
	if (rewriter.found == NIL || first->query == rewriter.statement)
	{
		rewriter.variant->query = copyObject((Query *) rewriter.statement);
		rewriter.levels = rewriter.found = NIL;
	}

	/* The copy that was searched serves only once. */
	first->search->found = NIL;
	sj_add_decisions(first->decisions, &first->tally);
	return run_rewrites(&rewriter);
}
