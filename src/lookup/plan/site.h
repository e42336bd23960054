/*
 * site.h
 *		Puts a lookup or a result cache above a node that is rescanned.
 */
#ifndef SJ_LOOKUP_PLAN_SITE_H
#define SJ_LOOKUP_PLAN_SITE_H

#include "nodes/pathnodes.h"

#include "nodes/lookup.h"
#include "plantree/keeping.h"
#include "plantree/visits.h"

/* The statement that lookups are being added to. */
typedef struct SjLookupPass
{
	PlannedStmt *stmt;
	bool forced;
	List *left_params; /* see any.c */
} SjLookupPass;

/* A node that is rescanned, and that a lookup or a cache might stand in for. */
typedef struct SjLookupSite
{
	SjLookupPass *pass;
	PlannedStmt *stmt;
	SjVisit visit;

	/* For the top of a correlated IN: its keys on the subquery's output. */
	List *left_keys;
	int handed_param;
} SjLookupSite;

extern bool sj_needs_plan_state(Node *expr);
extern bool sj_is_cheap_and_harmless(const PlannedStmt *stmt, Node *qual);
extern SjKeeping sj_judge_site(const SjLookupSite *site, Plan *input,
							   const void *spared);
extern Plan *sj_wrap_in_cache(const SjLookupSite *site, Plan *input,
							  const SjKeeping *keeping, SjCacheSpec *spec);
extern Plan *sj_wrap_in_lookup(const SjLookupSite *site, Plan *input,
							   const SjKeeping *keeping, SjLookupSpec *spec);

#endif /* SJ_LOOKUP_PLAN_SITE_H */
