/*
 * exclusive.c
 *		Keeping all other paths out of a join that the node must run.
 *
 * Core goes on adding paths after set_join_pathlist_hook returns, and frees
 * ours if one is cheaper.  But it calls the hook at the end of every
 * add_paths_to_joinrel().  So the exclusive paths are kept here, and each call
 * replaces the join's paths with copies of them.  Their costs stay true, and
 * still decide between serial and parallel, and between a rewritten query and
 * the original.
 */
#include "postgres.h"

#include "join/plan/exclusive.h"
#include "join/plan/join_notes.h"
#include "join/plan/path.h"

typedef struct SjExclusiveJoin
{
	RelOptInfo *joinrel;
	List *paths;
} SjExclusiveJoin;

/* The genetic optimizer throws its joins away with their memory context. */
typedef struct SjExclusiveJoins
{
	SjJoinNotes *notes;
	MemoryContext context;
	MemoryContextCallback cleanup;
	HTAB *table;
} SjExclusiveJoins;

static void
forget_joins(void *arg)
{
	SjExclusiveJoins *joins = arg;

	if (joins->notes->exclusive == joins)
		joins->notes->exclusive = NULL;
}

static SjExclusiveJoins *
new_joins(SjJoinNotes *notes)
{
	SjExclusiveJoins *joins = palloc(sizeof(SjExclusiveJoins));
	HASHCTL control = {.keysize = sizeof(RelOptInfo *),
					   .entrysize = sizeof(SjExclusiveJoin),
					   .hcxt = CurrentMemoryContext};

	joins->notes = notes;
	joins->context = CurrentMemoryContext;
	joins->table = hash_create("pg_semijoin exclusive joins", 8, &control,
							   HASH_ELEM | HASH_BLOBS | HASH_CONTEXT);
	joins->cleanup =
		(MemoryContextCallback){.func = forget_joins, .arg = joins};
	MemoryContextRegisterResetCallback(CurrentMemoryContext, &joins->cleanup);
	return joins;
}

/* Takes effect with the next sj_keep_only_exclusive_paths(). */
void
sj_add_exclusive_path(SjPath *path)
{
	SjJoinNotes *notes = sj_join_notes(path->join->root);
	SjExclusiveJoin *join;
	bool found;

	if (notes->exclusive == NULL ||
		notes->exclusive->context != CurrentMemoryContext)
		notes->exclusive = new_joins(notes);

	join = hash_search(notes->exclusive->table, &path->join->joinrel,
					   HASH_ENTER, &found);
	join->paths = lappend(found ? join->paths : NIL, path);
}

void
sj_keep_only_exclusive_paths(PlannerInfo *root, RelOptInfo *joinrel)
{
	SjExclusiveJoins *joins = sj_join_notes(root)->exclusive;
	SjExclusiveJoin *join;
	ListCell *lc;

	if (joins == NULL ||
		(join = hash_search(joins->table, &joinrel, HASH_FIND, NULL)) == NULL)
		return;

	joinrel->pathlist = joinrel->partial_pathlist = NIL;
	foreach (lc, join->paths)
		sj_path_add(memcpy(palloc(sizeof(SjPath)), lfirst(lc), sizeof(SjPath)));
}
