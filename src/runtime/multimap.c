/*
 * multimap.c
 *		A map from a hash to byte strings, which keep their order of insertion.
 *
 * The strings lie one after another in an arena.  Those of one hash form a
 * ring, and the hash's slot points at the newest, whose successor is the
 * oldest.  A string that repeats the newest is only counted.
 */
#include "postgres.h"

#include "miscadmin.h"
#include "port/pg_bitutils.h"
#include "utils/guc.h"
#include "utils/memutils.h"

#include "common/compat.h"
#include "runtime/multimap.h"

#define FIRST_SLOT_BITS 6
#define FIRST_ARENA_SIZE 1024

/* Offsets in the arena have 32 bits. */
#define MAX_MEMORY ((Size) PG_INT32_MAX)

/* What a memory context keeps of the small chunks that were freed. */
#define ALLOCATOR_SLACK ((Size) 64 * 1024)

/* How many slots ahead of a spill to fetch strings into the CPU's cache. */
#define PREFETCH_DISTANCE 16

/* Between spills, a map that finds few repeats stays within the CPU's cache. */
#define CACHED_MEMORY ((Size) 1536 * 1024)
#define CACHE_LINE 64

#define RADIX_BITS 8
#define RADIX (1 << RADIX_BITS)
#define MIN_RADIX_SORT 24

typedef struct MapEntry
{
	uint32 next;
	SjStringHeader header;
	char data[FLEXIBLE_ARRAY_MEMBER];
} MapEntry;

typedef struct Slot
{
	uint32 hash;
	uint32 newest; /* zero in an empty slot */
} Slot;

struct SjMultimap
{
	MemoryContext context;
	SjMapUsage *usage;
	Size memory; /* for the slots and the arena */
	bool counts_copies;

	Slot *slots;
	int shift;
	Size nslots;
	Size nhashes;
	Size nstrings;

	char *arena;
	Size arena_size;
	Size arena_used;
	Size added;		  /* strings, since the last spill */
	uint64 file_size; /* that the arena's strings would take */
	SjRuns *runs;	  /* the older strings, or NULL */

	bool probing_runs;
	uint32 next; /* the probe's entry, or zero */
	uint32 last;
};

static inline MapEntry *
entry_at(const SjMultimap *map, uint32 offset)
{
	return (MapEntry *) (map->arena + offset);
}

/* The hash may be a plain integer, so it is mixed first. */
static inline Size
home_of(const SjMultimap *map, uint32 hash)
{
	uint32 mixed = hash * 0x9E3779B1;

	return (uint32) ((mixed ^ mixed >> 15) * 0x85EBCA6B) >> map->shift;
}

static inline Slot *
find_slot(const SjMultimap *map, uint32 hash)
{
	Size i = home_of(map, hash);

	while (map->slots[i].hash != hash && map->slots[i].newest != 0)
		i = (i + 1) & (map->nslots - 1);
	return &map->slots[i];
}

static void
note_memory(SjMultimap *map)
{
	map->usage->memory =
		Max(map->usage->memory, MemoryContextMemAllocated(map->context, false));
}

static void
make_slots(SjMultimap *map, int bits)
{
	map->shift = 32 - bits;
	map->nslots = (Size) 1 << bits;
	map->slots =
		MemoryContextAllocExtended(map->context, map->nslots * sizeof(Slot),
								   MCXT_ALLOC_HUGE | MCXT_ALLOC_ZERO);
}

/*
 * With counts_copies, a string that is added several times in a row comes back
 * once with that count; without, once with a count of one.
 */
SjMultimap *
sj_multimap_create(MemoryContext parent, Size memory, bool counts_copies,
				   SjMapUsage *usage)
{
	MemoryContext context =
		AllocSetContextCreate(parent, "pg_semijoin map", ALLOCSET_SMALL_SIZES);
	SjMultimap *map = MemoryContextAllocZero(context, sizeof(SjMultimap));

	/* The last quarter is for the runs. */
	memory -= Min(memory / 3, ALLOCATOR_SLACK);
	map->memory = Min(memory, MAX_MEMORY) / 4 * 3;
	map->context = context;
	map->usage = usage;
	map->counts_copies = counts_copies;
	make_slots(map, FIRST_SLOT_BITS);
	map->arena = MemoryContextAlloc(context, FIRST_ARENA_SIZE);
	map->arena_size = FIRST_ARENA_SIZE;
	map->arena_used = sizeof(uint32);
	note_memory(map);
	return map;
}

void
sj_multimap_destroy(SjMultimap *map)
{
	if (map->runs != NULL)
		sj_runs_close(map->runs);
	MemoryContextDelete(map->context);
}

static void
resize_arena(SjMultimap *map, Size size)
{
	map->arena = repalloc_huge(map->arena, size);
	map->arena_size = size;
}

static void
double_slots(SjMultimap *map)
{
	Slot *old = map->slots;
	Size count = map->nslots;

	make_slots(map, 32 - map->shift + 1);
	for (Size i = 0; i < count; i++)
	{
		CHECK_FOR_INTERRUPTS();
		if (old[i].newest != 0)
			*find_slot(map, old[i].hash) = old[i];
	}
	pfree(old);
}

static inline bool
slots_are_full(const SjMultimap *map)
{
	return map->nhashes >= map->nslots / 4 * 3;
}

/* An empty map takes an entry of any size. */
static pg_noinline bool
make_room(SjMultimap *map, Size size)
{
	Size slots = map->nslots * sizeof(Slot) * (slots_are_full(map) ? 2 : 1);
	Size needed = map->arena_used + size;
	Size arena = needed > map->arena_size ? 2 * needed : map->arena_size;

	if (slots + needed <= map->memory)
		arena = Min(arena, map->memory - slots);
	else if (map->nhashes == 0)
		arena = needed;
	else
		return false;

	resize_arena(map, arena);
	if (slots_are_full(map))
		double_slots(map);
	note_memory(map);
	return true;
}

static inline bool
count_copy(SjMultimap *map, MapEntry *newest, const char *data, Size length)
{
	if (newest->header.length != length ||
		newest->header.copies == SJ_MAX_STRING_COPIES ||
		memcmp(newest->data, data, length) != 0)
		return false;
	if (map->counts_copies)
		newest->header.copies++;
	return true;
}

/* False if the memory is full.  It always succeeds right after a spill. */
bool
sj_multimap_add(SjMultimap *map, uint32 hash, const char *data, Size length)
{
	Size size = INTALIGN(sizeof(MapEntry) + length);
	Slot *slot = find_slot(map, hash);
	uint32 offset = (uint32) map->arena_used;
	MapEntry *entry;

	Assert(length <= SJ_MAX_STRING_LENGTH);
	map->added++;
	if (slot->newest != 0 &&
		count_copy(map, entry_at(map, slot->newest), data, length))
		return true;

	if (unlikely(offset + size > map->arena_size || slots_are_full(map)))
	{
		if (!make_room(map, size))
			return false;
		slot = find_slot(map, hash);
	}

	entry = entry_at(map, offset);
	entry->header = (SjStringHeader){.length = length, .copies = 1};
	memcpy(entry->data, data, length);
	if (slot->newest == 0)
	{
		slot->hash = hash;
		entry->next = offset;
		map->nhashes++;
	}
	else
	{
		entry->next = entry_at(map, slot->newest)->next;
		entry_at(map, slot->newest)->next = offset;
	}
	slot->newest = offset;
	map->nstrings++;
	map->arena_used += size;
	map->file_size += SJ_RUN_OVERHEAD + length;
	return true;
}

/* The hash's newest string if that is in memory.  It may be overwritten. */
char *
sj_multimap_newest(SjMultimap *map, uint32 hash, Size *length)
{
	const Slot *slot = find_slot(map, hash);

	if (slot->newest == 0)
		return NULL;
	map->added++;
	*length = entry_at(map, slot->newest)->header.length;
	return entry_at(map, slot->newest)->data;
}

/*
 * Strings of these hashes are about to be added.  Fetch the slot of one into
 * the CPU's cache, and the newest string of the other, whose slot should be
 * there.
 */
void
sj_multimap_prefetch(const SjMultimap *map, uint32 later, uint32 sooner)
{
	sj_prefetch(&map->slots[home_of(map, later)]);
	sj_prefetch(entry_at(map, map->slots[home_of(map, sooner)].newest));
}

/* No probe finds that string from now on.  Another must be added next. */
void
sj_multimap_retract(char *newest)
{
	((MapEntry *) (newest - offsetof(MapEntry, data)))->header.copies = 0;
}

/* Of those in memory. */
double
sj_multimap_strings_per_hash(const SjMultimap *map)
{
	return (double) map->nstrings / (double) Max(map->nhashes, 1);
}

/* Have most of the strings since the last spill taken no room of their own? */
bool
sj_multimap_mostly_merges(const SjMultimap *map)
{
	return map->nstrings < map->added / 3;
}

/* About the share of its memory that the map has filled. */
double
sj_multimap_fill(const SjMultimap *map)
{
	return (double) (map->arena_used + map->nhashes * 2 * sizeof(Slot)) /
		   (double) map->memory;
}

/* Sort by the bits below this one, in which alone the hashes differ. */
static void
radix_sort(Slot *slots, uint32 count, int bits)
{
	int shift = Max(bits - RADIX_BITS, 0);
	uint32 next[RADIX + 1];
	uint32 end[RADIX];

	if (count < MIN_RADIX_SORT)
	{
		for (uint32 i = 1; i < count; i++)
		{
			Slot slot = slots[i];
			uint32 place = i;

			for (; place > 0 && slots[place - 1].hash > slot.hash; place--)
				slots[place] = slots[place - 1];
			slots[place] = slot;
		}
		return;
	}

	check_stack_depth();
	CHECK_FOR_INTERRUPTS();
	memset(next, 0, sizeof(next));
	for (uint32 i = 0; i < count; i++)
		next[(slots[i].hash >> shift) % RADIX + 1]++;
	for (int digit = 0; digit < RADIX; digit++)
		end[digit] = next[digit + 1] += next[digit];

	/* Each swap puts one slot in its bucket, and none waits for the last. */
	for (bool done = false; !done;)
	{
		done = true;
		for (int digit = 0; digit < RADIX; digit++)
		{
			CHECK_FOR_INTERRUPTS();
			for (uint32 i = next[digit]; i < end[digit]; i++)
			{
				Slot slot = slots[i];
				uint32 place = next[(slot.hash >> shift) % RADIX]++;

				slots[i] = slots[place];
				slots[place] = slot;
			}
			done &= next[digit] == end[digit];
		}
	}

	for (uint32 digit = 0, first = 0; shift > 0 && digit < RADIX;
		 first = end[digit++])
		radix_sort(slots + first, end[digit] - first, shift);
}

/* Move the slots in use to the front, in order. */
static void
sort_slots(SjMultimap *map)
{
	Slot *slots = map->slots;
	uint32 count = 0;
	uint32 differing = 1;

	for (Size i = 0; i < map->nslots; i++)
	{
		slots[count] = slots[i];
		count += slots[i].newest != 0 ? 1 : 0;
	}
	for (uint32 i = 1; i < count; i++)
		differing |= slots[i].hash ^ slots[0].hash;
	radix_sort(slots, count, pg_leftmost_one_pos32(differing) + 1);
}

static void
write_ring(SjMultimap *map, Slot slot)
{
	uint32 offset = slot.newest;

	do
	{
		const MapEntry *entry;

		CHECK_FOR_INTERRUPTS();
		offset = entry_at(map, offset)->next;
		entry = entry_at(map, offset);
		sj_runs_append(map->runs, slot.hash, entry->header, entry->data);
	} while (offset != slot.newest);
}

/* Under temp_file_limit our files could make stock's own exceed the limit. */
static bool
files_are_limited(void)
{
	return temp_file_limit >= 0;
}

/* Has temp_file_limit been set since the map spilled? */
bool
sj_multimap_is_in_the_way(const SjMultimap *map)
{
	return map->runs != NULL && files_are_limited();
}

static void
shrink(SjMultimap *map)
{
	pfree(map->slots);
	make_slots(map, FIRST_SLOT_BITS);
	resize_arena(map, FIRST_ARENA_SIZE);
}

/* Move everything in memory to a file.  False if that is not allowed. */
bool
sj_multimap_spill(SjMultimap *map)
{
	if (files_are_limited())
		return false;
	if (map->runs == NULL)
	{
		MemoryContext old = MemoryContextSwitchTo(map->context);

		map->runs = sj_runs_create(map->memory / 3, map->counts_copies);
		map->usage->spills++;
		MemoryContextSwitchTo(old);
	}

	sort_slots(map);
	sj_runs_begin(map->runs, map->file_size);
	for (Size i = 0; i < map->nhashes; i++)
	{
		if (i + PREFETCH_DISTANCE < map->nhashes)
			sj_prefetch(
				entry_at(map, map->slots[i + PREFETCH_DISTANCE].newest));
		write_ring(map, map->slots[i]);
	}
	sj_runs_finish(map->runs);

	if (map->memory > CACHED_MEMORY && map->nhashes > map->added / 4 * 3 &&
		map->arena_used < map->nhashes * CACHE_LINE)
	{
		shrink(map);
		map->memory = CACHED_MEMORY;
	}
	memset(map->slots, 0, map->nslots * sizeof(Slot));
	map->nhashes = map->nstrings = map->added = 0;
	map->arena_used = sizeof(uint32);
	map->file_size = 0;
	map->usage->disk = Max(map->usage->disk, sj_runs_size(map->runs));
	note_memory(map);
	return true;
}

/* No more strings will come.  A probe is quicker if it looks in one place. */
void
sj_multimap_seal(SjMultimap *map)
{
	if (map->runs != NULL && map->nhashes > 0 && sj_multimap_spill(map))
		shrink(map);
}

/* Start a probe. */
void
sj_multimap_find(SjMultimap *map, uint32 hash)
{
	map->last = map->nhashes == 0 ? 0 : find_slot(map, hash)->newest;
	map->next = map->last == 0 ? 0 : entry_at(map, map->last)->next;
	map->probing_runs = map->runs != NULL;
	if (map->probing_runs)
		sj_runs_find(map->runs, hash);
}

static inline const char *
next_string(SjMultimap *map, SjStringHeader *header)
{
	const MapEntry *entry;

	if (map->probing_runs)
	{
		const char *data = sj_runs_next(map->runs, header);

		if (data != NULL)
			return data;
		map->probing_runs = false;
	}
	if (map->next == 0)
		return NULL;

	entry = entry_at(map, map->next);
	map->next = map->next == map->last ? 0 : entry->next;
	sj_prefetch(entry_at(map, map->next));
	*header = entry->header;
	return entry->data;
}

/* The probe's next string, which lasts until the next call, or NULL. */
const char *
sj_multimap_next(SjMultimap *map, SjStringHeader *header)
{
	const char *data;

	do
		data = next_string(map, header);
	while (data != NULL && header->copies == 0);
	return data;
}
