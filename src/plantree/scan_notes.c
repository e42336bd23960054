/*
 * scan_notes.c
 *		What the finished plan no longer says about its scans.
 *
 * Finishing a plan drops the policies from its range table, and the Subquery
 * Scan of many a security-barrier view.  The entries are flat copies of the
 * planner's, though, so the address of an entry's name leads back to it.
 */
#include "postgres.h"

#include "common/hashfn.h"
#include "miscadmin.h"
#include "parser/parsetree.h"

#include "common/context.h"
#include "nodes/hash_key.h"
#include "plantree/scan_notes.h"

/* The PlannerInfo of a security-barrier view is entered too, without a note. */
typedef struct NamedNote
{
	const void *name;
	SjScanNote *note;
	char status;
} NamedNote;

/* Setting up a dynahash table would show in the time of a short statement. */
#define SH_PREFIX notes
#define SH_ELEMENT_TYPE NamedNote
#define SH_KEY_TYPE const void *
#define SH_KEY name
#define SH_HASH_KEY(table, key) murmurhash32((uint32) (uintptr_t) (key))
#define SH_EQUAL(table, a, b) ((a) == (b))
#define SH_SCOPE static pg_attribute_unused()
#define SH_DECLARE
#define SH_DEFINE
#include "lib/simplehash.h"

typedef struct SjScanNotes
{
	notes_hash *by_name;
	bool any_barrier;
} SjScanNotes;

static SjScanNotes *
new_notes(void)
{
	SjScanNotes *notes =
		MemoryContextAllocZero(sj_context->memory, sizeof(SjScanNotes));

	notes->by_name = notes_create(sj_context->memory, 8, NULL);
	return notes;
}

/* Finishing the plan renumbers the links from partitions to their parents. */
static List *
levels_of(PlannerInfo *root, const RelOptInfo *rel)
{
	AppendRelInfo *link;
	RelOptInfo *parent;
	List *levels;
	Var *key;
	ListCell *lc;

	check_stack_depth();
	if (rel->reloptkind != RELOPT_OTHER_MEMBER_REL)
		return NIL;
	link = root->append_rel_array[rel->relid];
	parent = root->simple_rel_array[link->parent_relid];
	if (parent->part_scheme == NULL)
		return NIL;

	levels = levels_of(root, parent);
	key = sj_plain_var(linitial(parent->partexprs[0]));
	if (key != NULL)
	{
		SjPartitionLevel *level = palloc(sizeof(SjPartitionLevel));

		*level = (SjPartitionLevel){parent, link->parent_reloid,
									planner_rt_fetch(rel->relid, root)->relid,
									key->varattno};
		levels = lappend(levels, level);
	}
	foreach (lc, levels)
	{
		SjPartitionLevel *level = lfirst(lc);

		level->column =
			list_nth_node(Var, link->translated_vars, level->column - 1)
				->varattno;
	}
	return levels;
}

/* Called for each relation once the planner has made its paths. */
void
sj_note_relation(PlannerInfo *root, RelOptInfo *rel, const RangeTblEntry *entry)
{
	SjScanNotes *notes = sj_context->scans;
	SjScanNote *note =
		MemoryContextAlloc(sj_context->memory, sizeof(SjScanNote));
	bool found;

	if (notes == NULL)
		notes = sj_context->scans = new_notes();

	notes_insert(notes->by_name, entry->eref, &found)->note = note;
	note->root = root;
	note->rel = rel;
	note->levels = levels_of(root, rel);
	if (entry->security_barrier && rel->subroot != NULL)
	{
		notes_insert(notes->by_name, rel->subroot, &found)->note = NULL;
		notes->any_barrier = true;
	}
}

/* NULL if the planner was not seen to make the scan. */
const SjScanNote *
sj_scan_note(const PlannedStmt *stmt, Index scanrelid)
{
	const SjScanNotes *notes = sj_context->scans;
	const NamedNote *entry;

	if (notes == NULL || scanrelid == 0)
		return NULL;
	entry =
		notes_lookup(notes->by_name, rt_fetch(scanrelid, stmt->rtable)->eref);
	return entry != NULL ? entry->note : NULL;
}

bool
sj_any_barrier_planned(void)
{
	return sj_context->scans != NULL && sj_context->scans->any_barrier;
}

/* The security-barrier view that a query level is part of, or NULL. */
const PlannerInfo *
sj_outermost_barrier(const PlannerInfo *root)
{
	const PlannerInfo *barrier = NULL;

	for (; root != NULL && sj_any_barrier_planned(); root = root->parent_root)
	{
		if (notes_lookup(sj_context->scans->by_name, root) != NULL)
			barrier = root;
	}
	return barrier;
}

/*
 * The note's root, fit for estimating a selectivity.  Finishing a plan
 * renumbers the links from partitions to their parents, for the statement's
 * flat range table.  Looking up a column's statistics would follow them to a
 * wrong table or in a circle, so this is a copy without them.
 */
PlannerInfo *
sj_note_root(const SjScanNote *note)
{
	PlannerInfo *copy;

	if (note->root->append_rel_array == NULL)
		return note->root;
	copy = memcpy(palloc(sizeof(PlannerInfo)), note->root, sizeof(PlannerInfo));
	copy->append_rel_array = NULL;
	return copy;
}
