/*
 * multimap.h
 *		A map from a hash to byte strings, which keep their order of insertion.
 *
 * It knows no keys: whoever probes it tells true matches from collisions.  What
 * does not fit in memory goes to temporary files, which are quickest to probe
 * for ascending hashes.  Adding a string ends a probe.
 */
#ifndef SJ_RUNTIME_MULTIMAP_H
#define SJ_RUNTIME_MULTIMAP_H

#include "runtime/sorted_runs.h"

/* The most that one or more maps have used. */
typedef struct SjMapUsage
{
	uint64 memory;
	uint64 disk;
	int64 spills; /* how many of the maps wrote to disk */
} SjMapUsage;

typedef struct SjMultimap SjMultimap;

extern SjMultimap *sj_multimap_create(MemoryContext parent, Size memory,
									  bool counts_copies, SjMapUsage *usage);
extern void sj_multimap_destroy(SjMultimap *map);

extern bool sj_multimap_add(SjMultimap *map, uint32 hash, const char *data,
							Size length);
extern bool sj_multimap_spill(SjMultimap *map);
extern void sj_multimap_seal(SjMultimap *map);
extern bool sj_multimap_is_in_the_way(const SjMultimap *map);
extern char *sj_multimap_newest(SjMultimap *map, uint32 hash, Size *length);
extern void sj_multimap_prefetch(const SjMultimap *map, uint32 later,
								 uint32 sooner);
extern void sj_multimap_retract(char *newest);
extern double sj_multimap_strings_per_hash(const SjMultimap *map);
extern bool sj_multimap_mostly_merges(const SjMultimap *map);
extern double sj_multimap_fill(const SjMultimap *map);

extern void sj_multimap_find(SjMultimap *map, uint32 hash);
extern const char *sj_multimap_next(SjMultimap *map, SjStringHeader *header);

#endif /* SJ_RUNTIME_MULTIMAP_H */
