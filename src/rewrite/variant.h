/*
 * variant.h
 *		Makes one variant of a statement, by applying some of its matches.
 */
#ifndef SJ_REWRITE_VARIANT_H
#define SJ_REWRITE_VARIANT_H

#include "common/context.h"
#include "rewrite/match.h"

/* Why a match that is safe in itself is left out. */
typedef struct SjVeto
{
	SjVerdict verdict; /* SJ_ACCEPT for no veto */
	const char *why;   /* the figures behind a verdict on cost, or NULL */
} SjVeto;

/* Names a match in a way that holds in each variant of the statement. */
typedef struct SjMatchId
{
	const SjRewrite *rewrite;
	const char *table; /* its alias, or an empty string */
	int nth;		   /* among the matches that agree in those two */
	SjVeto veto;
	SjMatch *match; /* in the variant that it was found in */
} SjMatchId;

/* Which matches a variant may use. */
typedef struct SjLimits
{
	SjVeto all;
	SjVeto unforced;
	List *vetoed;		  /* SjMatchId */
	PlannedStmt *written; /* the plan of the statement as written */
	int max_new_joins;
} SjLimits;

typedef struct SjVariant
{
	Query *query;
	List *matches;	/* SjMatchId of each match that applied */
	List *rewrites; /* their SjRewrites, each once */
	SjNeeds needs;
	SjTally tally;
	List *decisions;
	struct SjRewriter *search; /* where sj_find_first_match() stopped */
} SjVariant;

static inline bool
sj_is_forced(const SjRewrite *rewrite)
{
	return sj_feature_mode(rewrite->feature) == SJ_MODE_FORCE;
}

extern SjVariant *sj_find_first_match(Query *statement, bool in_copy);
extern SjVariant *sj_make_variant(const SjVariant *first,
								  const SjLimits *limits);

#endif /* SJ_REWRITE_VARIANT_H */
