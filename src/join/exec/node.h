/*
 * node.h
 *		The run-time state of the join node, and reading its two children.
 *
 * The join is made of passes.  A pass loads one side into the key table and
 * streams the other.  The first reads the children, and later ones read what it
 * spilled or set aside.  ../README.md lists the files.
 */
#ifndef SJ_JOIN_EXEC_NODE_H
#define SJ_JOIN_EXEC_NODE_H

#include "executor/executor.h"

#include "join/exec/sorted.h"
#include "nodes/join.h"
#include "runtime/hash_key.h"
#include "runtime/store.h"

/* Right values such as "r.v + 1", which the node computes as it reads a row. */
typedef struct SjOperands
{
	List *exprs;		  /* ExprState, one for each of spec.operand_columns */
	List *prechecks;	  /* see runtime/precheck.h */
	ExprContext *context; /* its own, to outlast the tests of the residual */
	bool failing;		  /* on the current row, where they are then all NULL */
} SjOperands;

typedef struct SjSide
{
	PlanState *child;
	int *sources; /* per column, its position in the child's row */
	int nfetched; /* how many of the child's columns that takes */
	SjTuple tuple;
	TupleTableSlot *peeked; /* fetched from the child but not yet read */
	bool begun; /* the child has been called since its last rescan */
	bool exhausted;
	bool has_key; /* of the left: some row has no NULL that rules a match out */
} SjSide;

/* How work_mem * hash_mem_multiplier is divided. */
typedef struct SjMemoryShares
{
	Size table;
	Size filters;
	SjStoreShape spill;
	SjStoreShape shared_build;
	SjStoreShape set_aside;
} SjMemoryShares;

typedef struct SjJoinCounters
{
	uint64 keys_built;
	uint64 extra_batches;
	uint64 rows_read[SJ_NUM_SIDES];
	uint64 rows_skipped; /* by the key filter */
	uint64 failing_rows;
	uint64 tables_reused;
	uint64 peak_memory;
	uint64 peak_disk;
	bool stopped_early;
} SjJoinCounters;

typedef enum SjJoinState
{
	SJ_START,		   /* no pass has been set up */
	SJ_BUILD,		   /* load the table */
	SJ_RESTORE,		   /* built left: unmatch the kept table's rows */
	SJ_STREAM_RIGHT,   /* built left: match right rows, or summarise them */
	SJ_TEST_ONE_KEY,   /* built left: match one key's witnesses so far */
	SJ_TEST_ALL_KEYS,  /* built left: match what each key has collected */
	SJ_EMIT_UNMATCHED, /* built left: emit or set aside the rest */
	SJ_STREAM_LEFT,	   /* built right: decide each left row */
	SJ_NEXT_BATCH,
	SJ_DONE
} SjJoinState;

/* The input of one pass, and what is known about it. */
typedef struct SjPass
{
	SjSideId build;
	SjStoredRows sources[SJ_NUM_SIDES]; /* with no stores, the side's child */
	bool rehash;	 /* the stored rows lack the hashes of this pass's keys */
	int depth;		 /* how often its rows have been partitioned */
	bool replicated; /* every participant loads these same left rows */
	bool one_hash;	 /* so partitioning by hash cannot split the build side */
	bool too_large;	 /* the build side is known not to fit */
} SjPass;

/* Where a pass is in one side's rows. */
typedef struct SjInput
{
	bool from_child;
	SjReader reader;
} SjInput;

/* The outcome of loading the table. */
typedef struct SjLoaded
{
	bool full;		   /* there are rows that it did not take */
	bool sampled;	   /* it holds a sample of the right rows; see split.c */
	uint64 nrows;	   /* left rows in the table */
	uint64 nmatchable; /* those that have a key */
} SjLoaded;

/* A table that holds all of one child, and so can outlast a rescan. */
typedef struct SjKeptTable
{
	bool valid;
	SjSideId side;
	uint64 fetch; /* in which it was loaded; see runtime/fetch.h */
	SjLoaded loaded;
	bool parked;   /* while later rounds use a table of their own */
	SjTable table; /* if parked; else only its context, which is spare */
} SjKeptTable;

/* One hash join on some of the node's keys. */
typedef struct SjJoin
{
	SjJoinState state;
	SjKey **keys;
	int nkeys;
	const SjKey *integer_key; /* the only key, if it is a plain integer */
	SjResidualStrategy strategy;
	SjKeptTable kept;

	/* The current pass: */
	SjPass pass;
	SjInput inputs[SJ_NUM_SIDES];
	SjTable table;
	SjLoaded loaded;
	bool defers_unmatched; /* see sj_failing_rows_wait() */

	/* If the pass builds the left side: */
	uint64 nmatched;
	uint64 nunsorted;	  /* right rows collected since all keys were tested */
	double pairs_allowed; /* more tests before right rows are postponed */
	bool reads_postponed;
	bool right_is_done;
	SjLeftRow *to_emit;
	SjEntry *entry;	  /* the one being tested or emitted */
	int witness;	  /* its next witness to test */
	SjLeftRow **link; /* or its next left row to search for, if begun */
} SjJoin;

typedef struct SjBatches
{
	SjStore *spills[SJ_NUM_SIDES]; /* of the current pass, once it needs them */
	struct SjBatchSet *waiting;
	SjStore *postponed; /* right rows that this pass will come back to */
} SjBatches;

typedef struct SjSetAside
{
	SjStore *own[SJ_NUM_SIDES]; /* that this process writes */
	SjStore **rights;			/* every participant's */
	int nrights;
	bool left_has_nulls; /* in a NULL-aware key, in any participant's rows */
} SjSetAside;

typedef struct SjRescans
{
	SjSideId build;			  /* the side that the next scan builds */
	uint64 right_rows_before; /* seen before the right side last changed */
	bool right_too_large;	  /* it was built once, and spilled */
} SjRescans;

typedef struct SjNode
{
	CustomScanState css;

	/* Set by BeginCustomScan: */
	SjJoinSpec spec;
	int flags;
	bool anti;
	bool started;
	SjKey *keys;
	int nkeys;
	int null_aware_keys; /* so many of the last are those of NOT IN */
	SjResidualStrategy strategy;
	ExprState *residual;
	SjSummary summary;
	SjSearch *search;		 /* for SJ_RESIDUAL_SORTED */
	List *search_operands;	 /* ExprState */
	bool search_is_varlena;	 /* is the first of those? */
	ExprState *search_guard; /* or NULL */
	SjMemoryShares budget;
	MemoryContext memory; /* holds all that counts against the budget */

	SjStoreUsage usage;
	SjJoinCounters stats;

	SjSide sides[SJ_NUM_SIDES];	 /* node.c */
	SjOperands operands;		 /* node.c */
	SjSetAside set_aside;		 /* set_aside.c, null_aware.c */
	SjJoin join;				 /* join.c */
	SjBatches batches;			 /* batches.c */
	SjRescans rescans;			 /* rescan.c */
	struct SjPushdown *pushdown; /* pushdown.c */
	struct SjRounds *rounds;   /* rounds.c; NULL if nothing is ever set aside */
	struct SjRecheck *recheck; /* recheck.c; NULL in the main plan */
	struct SjTeam *team;	   /* team.c; NULL unless in parallel */
} SjNode;

extern void sj_side_init(SjNode *node, SjSideId id, int eflags);
extern void sj_operands_init(SjNode *node);
extern void sj_compute_operands(SjNode *node);
extern bool sj_side_is_empty(SjSide *side);
extern void sj_side_rescan(SjSide *side);
extern void sj_note_memory(SjNode *node);

static inline List *
sj_exprs(const SjNode *node, int member)
{
	return list_nth(((CustomScan *) node->css.ss.ps.plan)->custom_exprs,
					member);
}

static inline SjSideId
sj_planned_build(const SjNode *node)
{
	return node->flags & SJ_FLAG_BUILD_LEFT ? SJ_LEFT : SJ_RIGHT;
}

static inline bool
sj_prechecks_operands(const SjNode *node)
{
	return (node->flags & SJ_FLAG_PRECHECK_OPERANDS) != 0;
}

/* Built right, does the table keep all rows rather than witnesses? */
static inline bool
sj_keeps_right_rows(const SjJoin *join)
{
	return join->strategy == SJ_RESIDUAL_SORTED ||
		   join->strategy == SJ_RESIDUAL_PAIRWISE;
}

/* ResetExprContext(), without the call if nothing was allocated. */
static inline void
sj_reset_scratch(SjNode *node)
{
	MemoryContext scratch =
		node->css.ss.ps.ps_ExprContext->ecxt_per_tuple_memory;

	if (!scratch->isReset || scratch->firstchild != NULL)
		MemoryContextReset(scratch);
}

/* Make the child's next row the side's current one, without its operands. */
static inline bool
sj_side_fetch(SjNode *node, SjSideId id)
{
	SjSide *side = &node->sides[id];
	TupleTableSlot *slot = side->peeked;

	/* A scan that has ended would start over. */
	if (side->exhausted)
		return false;

	side->begun = true;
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
	node->stats.rows_read[id]++;
	return true;
}

/* The same, with the operands. */
static inline bool
sj_side_read(SjNode *node, SjSideId id)
{
	if (!sj_side_fetch(node, id))
		return false;
	if (id == SJ_RIGHT && node->operands.exprs != NIL)
		sj_compute_operands(node);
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

#endif /* SJ_JOIN_EXEC_NODE_H */
