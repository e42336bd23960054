/*
 * variant.h
 *		One way of writing a statement: Query in, Query out.
 */
#ifndef SJ_REWRITE_VARIANT_H
#define SJ_REWRITE_VARIANT_H

#include "rewrite/match.h"

#define SJ_FEATURE_BIT(feature) (1U << (feature))

/* What the plans made so far have shown about a statement. */
typedef struct SjLimits
{
	SjVerdict recheck; /* for a match that only our node can run safely */
	bool hashed;	   /* stock may hash a NOT IN */
} SjLimits;

typedef struct SjVariant
{
	Query *query;	 /* the statement itself if nothing applied, else a copy */
	bits32 allowed;	 /* the features that it was made with */
	List *rewrites;	 /* the SjRewrites that applied */
	bits32 features; /* and their features */
	int matches;	 /* how many times they did */
	SjNeeds needs;
	List *decisions;
} SjVariant;

extern SjVariant *sj_make_variant(Query *statement, bits32 features,
								  SjLimits limits);
extern bool sj_needs_recheck(const SjVariant *variant);

#endif /* SJ_REWRITE_VARIANT_H */
