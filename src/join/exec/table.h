/*
 * table.h
 *		The key table: one entry per distinct key, within a memory budget.
 */
#ifndef SJ_JOIN_EXEC_TABLE_H
#define SJ_JOIN_EXEC_TABLE_H

#include "runtime/row.h"

/*
 * Small blocks, so that a large request gets one of its own and is not rounded
 * up.  With no minimum size, a recycled context might have other limits.
 */
#define SJ_CONTEXT_SIZES 1024, 1024, 8192

/* The hash of a row with a NULL key, and the mark of an empty bucket. */
#define SJ_NO_KEY 0

/* A left row in the table.  The packed row follows. */
typedef struct SjLeftRow
{
	struct SjLeftRow *next;
	union
	{
		uint64 number;			   /* in a parallel join: of its shared flag */
		struct SjLeftRow *sibling; /* else the next with its key */
	};
} SjLeftRow;

typedef struct SjEntry
{
	struct SjEntry *next;  /* in the order of creation */
	const SjRow *key;	   /* any row of the build side with this key */
	SjLeftRow *rows;	   /* those that have not matched yet */
	uint32 nrows;		   /* how many those are, if it can count that far */
	uint32 untested : 31;  /* right rows since its witnesses were tested */
	uint32 overflowed : 1; /* some of its right rows were spilled */
	SjRow *witnesses[FLEXIBLE_ARRAY_MEMBER];
} SjEntry;

typedef struct SjTable
{
	MemoryContext context;
	Size budget;
	Size used;
	Size peak;
	Size reserved; /* promised to requests that are yet to come */
	Size entry_size;

	/* Rows and entries are cut from blocks and never freed singly. */
	char *free;
	Size nfree;

	/* What was allocated since sj_table_mark(), if that has been called: */
	MemoryContext since_mark;
	Size used_at_mark;

	/* Open addressing.  A miss reads only the dense array of hashes. */
	uint32 *hashes;
	SjEntry **buckets;
	uint32 mask;
	uint32 nkeys;

	SjEntry *first;
	SjEntry *last;
	SjEntry *no_key; /* holds the left rows that can never match */
} SjTable;

extern void sj_table_reset(SjTable *table, Size budget, int nwitnesses);
extern void sj_table_clear(SjTable *table);
extern void *sj_table_alloc(SjTable *table, Size size, bool must);
extern SjEntry *sj_table_insert(SjTable *table, uint32 hash, Size extra,
								bool must);
extern bool sj_table_reserve(SjTable *table, Size size, bool must);
extern void sj_table_mark(SjTable *table);
extern void sj_table_release(SjTable *table);
extern void sj_table_restore(SjTable *table);
extern double sj_table_bound(const SjTable *table, double rows, double bytes);

/*
 * Hide an entry from probes, once the table is complete.  The bucket has to
 * stay occupied, so it gets a hash that its key does not have.
 */
static inline void
sj_table_retire(SjTable *table, int64 bucket)
{
	table->hashes[bucket] = ~table->hashes[bucket] | 1;
}

/* By how much the table has been larger than now, since this was last asked. */
static inline Size
sj_table_take_peak(SjTable *table)
{
	Size excess = table->peak - table->used;

	table->peak = table->used;
	return excess;
}

static inline SjRow *
sj_left_row(SjLeftRow *row)
{
	return (SjRow *) ((char *) row + MAXALIGN(sizeof(SjLeftRow)));
}

/* The left row that an entry was made for, from which its siblings follow. */
static inline SjLeftRow *
sj_first_left_row(const SjEntry *entry)
{
	return (SjLeftRow *) (unconstify(char *, (const char *) entry->key) -
						  MAXALIGN(sizeof(SjLeftRow)));
}

/* The extra bytes that were asked for with an entry. */
static inline void *
sj_entry_extra(const SjTable *table, SjEntry *entry)
{
	return (char *) entry + table->entry_size;
}

#endif /* SJ_JOIN_EXEC_TABLE_H */
