/*
 * multimap_merge.h
 *		Probing a multimap for several hashes, merged into order of insertion.
 */
#ifndef SJ_RUNTIME_MULTIMAP_MERGE_H
#define SJ_RUNTIME_MULTIMAP_MERGE_H

#include "lib/stringinfo.h"

#include "runtime/multimap.h"

/* Every string begins with one, greater than that of the string before it. */
typedef int64 SjPosition;

typedef struct SjMapMerge
{
	StringInfoData hashes;
	StringInfoData places; /* of the strings, sorted by position */
	StringInfoData strings;
	Size memory;
	int next;
} SjMapMerge;

extern void sj_map_merge_init(SjMapMerge *merge, Size memory);
extern void sj_map_merge_reset(SjMapMerge *merge);

/* Each is false if the memory is full, or too many strings are found. */
extern bool sj_map_merge_want(SjMapMerge *merge, uint32 hash);
extern bool sj_map_merge_fetch(SjMapMerge *merge, SjMultimap *map,
							   double *allowed);

extern const char *sj_map_merge_next(SjMapMerge *merge);

#endif /* SJ_RUNTIME_MULTIMAP_MERGE_H */
