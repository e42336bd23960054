/*
 * multimap_merge.h
 *		The strings of several hashes of a multimap, in the order they came.
 */
#ifndef SJ_RUNTIME_MULTIMAP_MERGE_H
#define SJ_RUNTIME_MULTIMAP_MERGE_H

#include "lib/stringinfo.h"

#include "runtime/multimap.h"

/* Every string begins with one, greater than that of the string before it. */
typedef int64 SjPosition;

typedef struct SjGather
{
	StringInfoData hashes;
	StringInfoData places; /* of the strings, sorted by position */
	StringInfoData strings;
	Size memory;
	int next;
	SjPosition position; /* last returned; the greatest possible at the end */
} SjGather;

extern void sj_gather_init(SjGather *gather, Size memory);
extern void sj_gather_reset(SjGather *gather);

/* Each is false if the memory is full, or too many strings are found. */
extern bool sj_gather_want(SjGather *gather, uint32 hash);
extern bool sj_gather_fetch(SjGather *gather, SjMultimap *map, double *allowed);

extern const char *sj_gather_next(SjGather *gather);

#endif /* SJ_RUNTIME_MULTIMAP_MERGE_H */
