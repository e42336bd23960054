/*
 * multimap_merge.c
 *		The strings of several hashes of a multimap, in the order they came.
 */
#include "postgres.h"

#include "miscadmin.h"
#include "utils/memutils.h"

#include "runtime/multimap_merge.h"

typedef struct Place
{
	SjPosition position;
	int offset;
} Place;

/* A buffer grows by doubling, so only half of the memory is filled. */
void
sj_gather_init(SjGather *gather, Size memory)
{
	initStringInfo(&gather->hashes);
	initStringInfo(&gather->places);
	initStringInfo(&gather->strings);
	gather->memory = Min(memory, MaxAllocSize / 2) / 2;
}

void
sj_gather_reset(SjGather *gather)
{
	gather->hashes.len = gather->places.len = gather->strings.len = 0;
	gather->next = 0;
	gather->position = 0;
}

static inline bool
append(SjGather *gather, StringInfo buffer, const void *data, Size size)
{
	if (size + gather->hashes.len + gather->places.len + gather->strings.len >
		gather->memory)
		return false;
	appendBinaryStringInfoNT(buffer, data, (int) size);
	return true;
}

bool
sj_gather_want(SjGather *gather, uint32 hash)
{
	return append(gather, &gather->hashes, &hash, sizeof(hash));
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
	SjPosition x = ((const Place *) a)->position;
	SjPosition y = ((const Place *) b)->position;

	return (x > y) - (x < y);
}

/* Copy the strings of the wanted hashes, taking one from "allowed" for each. */
bool
sj_gather_fetch(SjGather *gather, SjMultimap *map, double *allowed)
{
	uint32 *hashes = (uint32 *) gather->hashes.data;
	Size count = gather->hashes.len / sizeof(uint32);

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
			Place place = {.offset = gather->strings.len};

			memcpy(&place.position, data, sizeof(SjPosition));
			if (--*allowed < 0 ||
				!append(gather, &gather->places, &place, sizeof(place)) ||
				!append(gather, &gather->strings, data + sizeof(SjPosition),
						header.length - sizeof(SjPosition)))
				return false;
		}
	}
	if (count > 1)
		qsort(gather->places.data, gather->places.len / sizeof(Place),
			  sizeof(Place), compare_places);
	return true;
}

/* The next string without its position, or NULL. */
const char *
sj_gather_next(SjGather *gather)
{
	const Place *place = (const Place *) gather->places.data + gather->next;

	gather->position = PG_INT64_MAX;
	if (gather->next * sizeof(Place) == (Size) gather->places.len)
		return NULL;

	gather->next++;
	gather->position = place->position;
	return gather->strings.data + place->offset;
}
