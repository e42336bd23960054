/*
 * node.h
 *		The run-time state of the join node, shared by its parts.
 */
#ifndef SJ_EXEC_NODE_H
#define SJ_EXEC_NODE_H

#include "executor/executor.h"

#include "table/key.h"
#include "spec/join.h"
#include "table/store.h"
#include "table/witnesses.h"
#include "table/table.h"

/*
 * Small blocks, so that a large request gets one of its own and is not rounded
 * up.  With no minimum size, a recycled context might have other limits.
 */
#define SJ_CONTEXT_SIZES 1024, 1024, 8192

typedef struct SjSide
{
	PlanState *child;
	int *sources; /* per column, its position in the child's row */
	int nfetched; /* how many of the child's columns that takes */
	SjTuple tuple;
	TupleTableSlot *peeked; /* fetched from the child but not yet read */
	bool exhausted;
} SjSide;

/* How work_mem * hash_mem_multiplier is divided. */
typedef struct SjBudget
{
	Size table;
	Size filters;
	SjStoreShape spill;
	SjStoreShape shared_build;
	SjStoreShape null_rows;
} SjBudget;

typedef struct SjStats
{
	uint64 keys_built;
	uint64 extra_batches;
	uint64 rows_read[SJ_NUM_SIDES];
	uint64 rows_skipped[SJ_NUM_SIDES];
	uint64 peak_memory;
	uint64 peak_disk;
	bool stopped_early;
} SjStats;

typedef enum SjJoinState
{
	SJ_START,		   /* decide whether there is anything to do */
	SJ_BUILD,		   /* load the table */
	SJ_STREAM_RIGHT,   /* built left: match right rows, or summarise them */
	SJ_TEST_ONE_KEY,   /* built left: match one key's witnesses so far */
	SJ_TEST_WITNESSES, /* built left: match the witnesses */
	SJ_EMIT_UNMATCHED, /* built left, anti: return what remains */
	SJ_STREAM_LEFT,	   /* built right: decide each left row */
	SJ_NEXT_BATCH,
	SJ_DONE
} SjJoinState;

/* Where a pass gets one side's rows. */
typedef struct SjInput
{
	bool from_child;
	bool rehash; /* the stored hashes are of other keys */
	SjReader reader;
} SjInput;

/* One hash join on some of the node's keys; see join.c. */
typedef struct SjJoin
{
	SjJoinState state;
	SjKey **keys;
	int nkeys;
	struct SjBatchSet *levels; /* batches that wait their turn */
	bool reusable;			   /* the table summarises the whole right child */

	/* The current pass: */
	SjSideId build;
	const SjKey *integer_key; /* the only key, if it is an integer */
	SjInput inputs[SJ_NUM_SIDES];
	SjTable table;
	bool summarise;
	int depth;		 /* how often its rows have been partitioned */
	bool full;		 /* the table takes no more keys or left rows */
	bool replicated; /* every participant loads these same left rows */
	bool in_chunks;
	SjStore *spills[SJ_NUM_SIDES];
	uint64 nloaded;	   /* left rows in the table */
	uint64 nmatchable; /* those that have a key */
	uint64 nmatched;

	SjLeftRow *to_emit;
	SjEntry *entry; /* the one being tested or emitted */
	int witness;
} SjJoin;

typedef struct SjNode
{
	CustomScanState css;
	int flags;
	bool anti;
	bool started;

	SjSide sides[SJ_NUM_SIDES];
	SjKey *keys;
	int nkeys;
	List *left_keys; /* ExprState; NIL unless the node computes them */
	ExprContext *left_keys_context;
	ExprState *residual;
	SjSummary summary;

	SjBudget budget;
	MemoryContext memory; /* holds all that counts against the budget */
	SjStoreUsage usage;
	SjStats stats;

	SjJoin join;
	struct SjPushdown *pushdown;
	struct SjNullAware *null_aware; /* NULL without such keys */
	struct SjTeam *team;			/* NULL unless running in parallel */
} SjNode;

extern void sj_node_reset(SjNode *node);
extern void sj_note_memory(SjNode *node);
extern bool sj_side_is_empty(SjSide *side);
extern void sj_compute_left_keys(SjNode *node);

static inline List *
sj_private(const SjNode *node, int member)
{
	return list_nth(((CustomScan *) node->css.ss.ps.plan)->custom_private,
					member);
}

static inline void
sj_reset_scratch(SjNode *node)
{
	MemoryContext scratch =
		node->css.ss.ps.ps_ExprContext->ecxt_per_tuple_memory;

	if (!scratch->isReset || scratch->firstchild != NULL)
		MemoryContextReset(scratch);
}

/* Make the child's next row the side's current one. */
static inline bool
sj_side_read(SjNode *node, SjSideId id)
{
	SjSide *side = &node->sides[id];
	TupleTableSlot *slot = side->peeked;

	/* A scan that has ended would start over. */
	if (side->exhausted)
		return false;

	if (slot == NULL)
		slot = ExecProcNode(side->child);
	side->peeked = NULL;
	if (TupIsNull(slot))
	{
		side->exhausted = true;
		return false;
	}

	slot_getsomeattrs(slot, side->nfetched);
	sj_tuple_fill(&side->tuple, slot, side->sources);
	if (id == SJ_LEFT && node->left_keys != NIL)
		sj_compute_left_keys(node);
	node->stats.rows_read[id]++;
	return true;
}

/* Does the residual hold for the current rows of the two sides? */
static inline bool
sj_residual_holds(SjNode *node)
{
	if (node->residual == NULL)
		return true;

	sj_reset_scratch(node);
	return ExecQual(node->residual, node->css.ss.ps.ps_ExprContext);
}

#endif /* SJ_EXEC_NODE_H */
