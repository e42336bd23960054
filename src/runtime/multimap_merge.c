/*
 * multimap_merge.c
 *		Probing a multimap for several hashes, merged into order of insertion.
 */
#include "postgres.h"

#include "miscadmin.h"
#include "utils/memutils.h"

#include "runtime/multimap_merge.h"

typedef struct MergedString
{
	SjPosition position;
	int offset;
} MergedString;

/* A buffer grows by doubling, so only half of the memory is filled. */
void
sj_map_merge_init(SjMapMerge *merge, Size memory)
{
	initStringInfo(&merge->hashes);
	initStringInfo(&merge->places);
	initStringInfo(&merge->strings);
	merge->memory = Min(memory, MaxAllocSize / 2) / 2;
}

void
sj_map_merge_reset(SjMapMerge *merge)
{
	merge->hashes.len = merge->places.len = merge->strings.len = 0;
	merge->next = 0;
}

static inline bool
append(SjMapMerge *merge, StringInfo buffer, const void *data, Size size)
{
	if (size + merge->hashes.len + merge->places.len + merge->strings.len >
		merge->memory)
		return false;
	appendBinaryStringInfoNT(buffer, data, (int) size);
	return true;
}

bool
sj_map_merge_want(SjMapMerge *merge, uint32 hash)
{
	return append(merge, &merge->hashes, &hash, sizeof(hash));
}

static int
compare_hashes(const void *a, const void *b)
{
	uint32 x = *(const uint32 *) a;
	uint32 y = *(const uint32 *) b;

	return (x > y) - (x < y);
}

static int
compare_places(const void *a, const void *b)
{
	SjPosition x = ((const MergedString *) a)->position;
	SjPosition y = ((const MergedString *) b)->position;

	return (x > y) - (x < y);
}

/* Copy the strings of the wanted hashes, taking one from "allowed" for each. */
bool
sj_map_merge_fetch(SjMapMerge *merge, SjMultimap *map, double *allowed)
{
	uint32 *hashes = (uint32 *) merge->hashes.data;
	Size count = merge->hashes.len / sizeof(uint32);

	qsort(hashes, count, sizeof(uint32), compare_hashes);
	for (Size i = 0; i < count; i++)
	{
		SjStringHeader header;
		const char *data;

		CHECK_FOR_INTERRUPTS();
		if (i > 0 && hashes[i] == hashes[i - 1])
			continue;

		sj_multimap_find(map, hashes[i]);
		while ((data = sj_multimap_next(map, &header)) != NULL)
		{
			MergedString place = {.offset = merge->strings.len};

			memcpy(&place.position, data, sizeof(SjPosition));
			if (--*allowed < 0 ||
				!append(merge, &merge->places, &place, sizeof(place)) ||
				!append(merge, &merge->strings, data + sizeof(SjPosition),
						header.length - sizeof(SjPosition)))
				return false;
		}
	}
	if (count > 1)
		qsort(merge->places.data, merge->places.len / sizeof(MergedString),
			  sizeof(MergedString), compare_places);
	return true;
}

/* The next string without its position, or NULL. */
const char *
sj_map_merge_next(SjMapMerge *merge)
{
	const MergedString *place =
		(const MergedString *) merge->places.data + merge->next;

	if (merge->next * sizeof(MergedString) == (Size) merge->places.len)
		return NULL;

	merge->next++;
	return merge->strings.data + place->offset;
}
