/*
 * moved_rows.c
 *		The keys whose rows an index may return in another order than the heap.
 *
 * A btree and a bitmap return the rows of a key in the order of their ctids, as
 * a scan of the heap does.  But a HOT update moves a row within its page, and
 * the index goes on listing it at its old place.  That can matter only if the
 * key has another row on that page.  Such keys are left to the index.
 */
#include "postgres.h"

#include "access/htup_details.h"

#include "lookup/exec/moved_rows.h"
#include "runtime/hash_key.h"

#define MAX_BITMAP_SIZE ((Size) 1024 * 1024)

struct SjMovedRows
{
	MemoryContext context;
	Size size;
	uint8 *bitmap; /* of the keys' hashes; NULL while there are none */

	/* The rows of the current page: */
	uint64 page;
	int count;
	bool any_moved;
	uint32 hashes[MaxHeapTuplesPerPage];
	bool moved[MaxHeapTuplesPerPage];
};

SjMovedRows *
sj_moved_rows_create(Size memory)
{
	SjMovedRows *self = palloc0(sizeof(SjMovedRows));

	self->context = CurrentMemoryContext;
	self->size = Min(memory, MAX_BITMAP_SIZE);
	return self;
}

void
sj_moved_rows_reset(SjMovedRows *self)
{
	if (self->bitmap != NULL)
		pfree(self->bitmap);
	self->bitmap = NULL;
	self->count = 0;
}

static inline uint64
bit_of(const SjMovedRows *self, uint32 hash)
{
	return sj_mix(hash) % (self->size * BITS_PER_BYTE);
}

/* Call for each kept row, in the order of the scan.  The tables are heaps. */
void
sj_moved_rows_add(SjMovedRows *self, uint32 hash, int table, ItemPointer ctid,
				  bool has_moved)
{
	uint64 page = (uint64) table << 32 | ItemPointerGetBlockNumber(ctid);

	if (page != self->page)
		self->count = 0;
	Assert(self->count < MaxHeapTuplesPerPage);
	self->page = page;
	self->any_moved = has_moved || (self->any_moved && self->count > 0);

	for (int i = 0; self->any_moved && i < self->count; i++)
	{
		uint64 bit;

		if (self->hashes[i] != hash || !(has_moved || self->moved[i]))
			continue;
		if (self->bitmap == NULL)
			self->bitmap = MemoryContextAllocZero(self->context, self->size);
		bit = bit_of(self, hash);
		self->bitmap[bit / BITS_PER_BYTE] |= 1 << bit % BITS_PER_BYTE;
		break;
	}
	self->hashes[self->count] = hash;
	self->moved[self->count++] = has_moved;
}

/* It may say so of a few more keys. */
bool
sj_moved_rows_affect(const SjMovedRows *self, uint32 hash)
{
	uint64 bit;

	if (self->bitmap == NULL)
		return false;
	bit = bit_of(self, hash);
	return (self->bitmap[bit / BITS_PER_BYTE] >> bit % BITS_PER_BYTE & 1) != 0;
}
