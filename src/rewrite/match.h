/*
 * match.h
 *		What each rewrite provides.
 *
 * A rewrite first finds its candidates in the whole statement and decides on
 * each, changing nothing.  Only then are the accepted ones applied, inner
 * levels first, and always to a private copy of the statement.
 */
#ifndef SJ_REWRITE_MATCH_H
#define SJ_REWRITE_MATCH_H

#include "nodes/plannodes.h"

#include "analyze/traits.h"

/* Also under force.  The planner takes quadratic time to pull sublinks up. */
#define SJ_MAX_NEW_JOINS 32

/* Looking for a merge join takes core cubic time in the number of its keys. */
#define SJ_MAX_JOIN_CONDITIONS 80

/* A candidate.  Each rewrite extends this with what it needs to apply it. */
typedef struct SjMatch
{
	SjQueryLevel *level;
	SjVerdict verdict;
	bool needs_recheck; /* only our join does its EvalPlanQual rightly */
	int new_joins;		/* how many joins it adds to the planner's search */

	/* For the decision log. */
	const RangeTblEntry *table; /* what it is about, or NULL */
	const Var *column;			/* the one at fault, of this level, or NULL */
} SjMatch;

/* What a variant needs of the planner driver, beside planning its Query. */
typedef struct SjNeeds
{
	bool recheck_using;	  /* our join must run the write; see write_join.c */
	List *hashable_tests; /* SubLink: EXISTS that may be better off as IN */
	List *copyable_ctes;  /* CommonTableExpr that may be better off inlined */
} SjNeeds;

typedef struct SjRewrite
{
	SjFeature feature;
	const char *spelling; /* how it is written */
	const char *result;	  /* how it is run */
	bits32 handles;		  /* the traits that a level may have; see traits.h */
	List *(*find)(SjQueryLevel *level);
	void (*apply)(SjMatch *match, SjNeeds *needs);

	/*
	 * Checks what only the finished plan shows; may be NULL.  A refusal applies
	 * to the matches with needs_recheck, or to all if none has it.
	 */
	SjVerdict (*check_plan)(const SjNeeds *needs, PlannedStmt *written,
							PlannedStmt *rewritten);

	/*
	 * These two may be NULL, and are asked only of a match that is not forced.
	 * Its Query may have been planned by then, so they must not read that.
	 *
	 * Does the match gain, in ways that costs do not show?  It is asked first
	 * with no rewritten plan, where a refusal saves the planning.
	 */
	SjVerdict (*check_gain)(const SjMatch *match, PlannedStmt *written,
							PlannedStmt *rewritten);

	/* What it costs as written, beyond what the planner has counted. */
	Cost (*unseen_cost)(const SjMatch *match, PlannedStmt *written);

	/* The unseen cost is only the worst case, and may not come about. */
	bool unseen_cost_is_a_risk;
} SjRewrite;

#endif /* SJ_REWRITE_MATCH_H */
