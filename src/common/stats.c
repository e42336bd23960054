/*
 * stats.c
 *		Counters by database, role, query id and feature.
 *
 * The table has a fixed size.  A statement belongs to one small bucket, where
 * it takes the place of the entry that was used longest ago.  Each bucket has
 * its own lock, so sessions rarely meet.  The table is in shared memory if the
 * library is in shared_preload_libraries, and otherwise the session's own.
 */
#include "postgres.h"

#include "access/parallel.h"
#include "common/hashfn.h"
#include "miscadmin.h"
#include "storage/ipc.h"
#include "storage/lwlock.h"
#include "storage/shmem.h"
#include "storage/spin.h"
#include "utils/memutils.h"

#include "common/compat.h"
#include "common/stats.h"

#define NUM_BUCKETS 512
#define BUCKET_SIZE 8
#define TABLE_BYTES (NUM_BUCKETS * sizeof(Bucket))

/*
 * A plan names its features in an entry of its list of dependencies, which the
 * plan cache copies and parallel workers do not get.  No cache has this number.
 */
#define FEATURES_ITEM (-0x534A)

typedef struct Bucket
{
	slock_t lock;
	uint64 uses;
	SjStatsEntry entries[BUCKET_SIZE];
} Bucket;

/* A session makes its own one at a time, since all would take milliseconds. */
static Bucket *buckets[NUM_BUCKETS];
static bool shared = false;
static shmem_request_hook_type next_request;
static shmem_startup_hook_type next_startup;

static void
init_bucket(Bucket *bucket)
{
	memset(bucket, 0, sizeof(Bucket));
	SpinLockInit(&bucket->lock);
}

static void
request_memory(void)
{
	if (next_request != NULL)
		next_request();
	RequestAddinShmemSpace(TABLE_BYTES);
}

static void
attach_memory(void)
{
	Bucket *table;
	bool found;

	if (next_startup != NULL)
		next_startup();

	LWLockAcquire(AddinShmemInitLock, LW_EXCLUSIVE);
	table = ShmemInitStruct("pg_semijoin", TABLE_BYTES, &found);
	for (int i = 0; i < NUM_BUCKETS; i++)
	{
		buckets[i] = &table[i];
		if (!found)
			init_bucket(buckets[i]);
	}
	LWLockRelease(AddinShmemInitLock);
}

void
sj_stats_init(void)
{
	shared = process_shared_preload_libraries_in_progress;
	if (!shared)
		return;

	next_request = sj_hook_shmem_request(request_memory);
	next_startup = shmem_startup_hook;
	shmem_startup_hook = attach_memory;
}

bool
sj_stats_are_shared(void)
{
	return shared;
}

/* The statement's entry, with its bucket locked. */
static SjStatsEntry *
lock_entry(uint64 query_id, Bucket **locked)
{
	SjStatsKey key = {query_id, MyDatabaseId, GetUserId()};
	uint32 i =
		hash_bytes((const unsigned char *) &key, sizeof(key)) % NUM_BUCKETS;
	SjStatsEntry *entry;
	Bucket *bucket;

	if (buckets[i] == NULL)
	{
		buckets[i] = MemoryContextAlloc(TopMemoryContext, sizeof(Bucket));
		init_bucket(buckets[i]);
	}
	*locked = bucket = buckets[i];

	SpinLockAcquire(&bucket->lock);
	entry = bucket->entries;
	for (SjStatsEntry *other = entry; other < bucket->entries + BUCKET_SIZE;
		 other++)
	{
		if (memcmp(&other->key, &key, sizeof(key)) == 0)
		{
			other->last_use = ++bucket->uses;
			return other;
		}
		if (other->last_use < entry->last_use)
			entry = other;
	}
	*entry = (SjStatsEntry){.key = key, .last_use = ++bucket->uses};
	return entry;
}

static void
count_features(SjStatsEntry *entry, bits32 features, SjCounter counter)
{
	for (int i = 0; i < SJ_NUM_FEATURES; i++)
		entry->counters[i][counter] += (features & SJ_FEATURE_BIT(i)) != 0;
}

void
sj_stats_count_plan(uint64 query_id, const SjTally *tally)
{
	static const SjTally nothing = {0};
	SjStatsEntry *entry;
	Bucket *bucket;

	if (memcmp(tally, &nothing, sizeof(SjTally)) == 0)
		return;

	entry = lock_entry(query_id, &bucket);
	count_features(entry, tally->applied, SJ_STAT_PLANS);
	for (int i = 0; i < SJ_NUM_FEATURES; i++)
	{
		if (tally->refusals[i] != SJ_ACCEPT)
			entry->refusals[i] = tally->refusals[i];
	}
	SpinLockRelease(&bucket->lock);
}

/* Have each execution of the plan count for these features. */
void
sj_stats_mark_plan(PlannedStmt *stmt, bits32 features)
{
	PlanInvalItem *item;

	if (features == 0)
		return;

	item = makeNode(PlanInvalItem);
	item->cacheId = FEATURES_ITEM;
	item->hashValue = features;
	stmt->invalItems = lcons(item, stmt->invalItems);
}

void
sj_stats_count_execution(const PlannedStmt *stmt)
{
	const PlanInvalItem *item;
	Bucket *bucket;

	if (stmt->invalItems == NIL)
		return;

	item = linitial(stmt->invalItems);
	if (item->cacheId != FEATURES_ITEM)
		return;

	count_features(lock_entry(stmt->queryId, &bucket), item->hashValue,
				   SJ_STAT_EXECUTIONS);
	SpinLockRelease(&bucket->lock);
}

/* Each process of a parallel query adds its own counts. */
void
sj_stats_add(const EState *estate, SjFeature feature, SjCounter counter,
			 uint64 count)
{
	Bucket *bucket;

	if (count == 0 || (!shared && IsParallelWorker()))
		return;

	lock_entry(estate->es_plannedstmt->queryId, &bucket)
		->counters[feature][counter] += (int64) count;
	SpinLockRelease(&bucket->lock);
}

/* A copy of each entry that is in use. */
List *
sj_stats_entries(void)
{
	List *entries = NIL;

	for (int i = 0; i < NUM_BUCKETS; i++)
	{
		SjStatsEntry *copy;

		if (buckets[i] == NULL)
			continue;
		copy = palloc(sizeof(buckets[i]->entries));
		SpinLockAcquire(&buckets[i]->lock);
		memcpy(copy, buckets[i]->entries, sizeof(buckets[i]->entries));
		SpinLockRelease(&buckets[i]->lock);

		for (int j = 0; j < BUCKET_SIZE; j++)
		{
			if (OidIsValid(copy[j].key.database))
				entries = lappend(entries, &copy[j]);
		}
	}
	return entries;
}

void
sj_stats_reset(void)
{
	for (int i = 0; i < NUM_BUCKETS; i++)
	{
		if (buckets[i] == NULL)
			continue;
		SpinLockAcquire(&buckets[i]->lock);
		memset(buckets[i]->entries, 0, sizeof(buckets[i]->entries));
		SpinLockRelease(&buckets[i]->lock);
	}
}
