/*
 * claim.c
 *		Keeping all other paths out of a join that the node must run.
 *
 * Core goes on adding paths after the hook returns, and frees ours if one is
 * cheaper.  It calls the hook after each lot, though.  So the claiming paths
 * are kept here, and each call replaces the join's paths with copies of them.
 * Their costs stay true, and still decide between serial and parallel, and
 * between a rewritten query and the original.
 */
#include "postgres.h"

#include "plan/claim.h"
#include "plan/level.h"

typedef struct SjClaim
{
	RelOptInfo *joinrel;
	List *paths;
} SjClaim;

/* The genetic optimizer throws its joins away with their memory context. */
typedef struct SjClaims
{
	SjPlanLevel *level;
	MemoryContext context;
	MemoryContextCallback cleanup;
	HTAB *table;
} SjClaims;

static void
forget_claims(void *arg)
{
	SjClaims *claims = arg;

	if (claims->level->claims == claims)
		claims->level->claims = NULL;
}

static SjClaims *
new_claims(SjPlanLevel *level)
{
	SjClaims *claims = palloc(sizeof(SjClaims));
	HASHCTL control = {.keysize = sizeof(RelOptInfo *),
					   .entrysize = sizeof(SjClaim),
					   .hcxt = CurrentMemoryContext};

	claims->level = level;
	claims->context = CurrentMemoryContext;
	claims->table = hash_create("pg_semijoin claims", 8, &control,
								HASH_ELEM | HASH_BLOBS | HASH_CONTEXT);
	claims->cleanup =
		(MemoryContextCallback){.func = forget_claims, .arg = claims};
	MemoryContextRegisterResetCallback(CurrentMemoryContext, &claims->cleanup);
	return claims;
}

/* Takes effect with the next sj_enforce_claim(). */
void
sj_claim(SjPath *path)
{
	SjPlanLevel *level = sj_plan_level(path->join->root);
	SjClaim *claim;
	bool found;

	if (level->claims == NULL || level->claims->context != CurrentMemoryContext)
		level->claims = new_claims(level);

	claim = hash_search(level->claims->table, &path->join->joinrel, HASH_ENTER,
						&found);
	claim->paths = lappend(found ? claim->paths : NIL, path);
}

void
sj_enforce_claim(PlannerInfo *root, RelOptInfo *joinrel)
{
	SjClaims *claims = sj_plan_level(root)->claims;
	SjClaim *claim;
	ListCell *lc;

	if (claims == NULL ||
		(claim = hash_search(claims->table, &joinrel, HASH_FIND, NULL)) == NULL)
		return;

	joinrel->pathlist = joinrel->partial_pathlist = NIL;
	foreach (lc, claim->paths)
		sj_path_add(memcpy(palloc(sizeof(SjPath)), lfirst(lc), sizeof(SjPath)));
}
