/*
 * witnesses.h
 *		Choosing the witness rows of a key.
 */
#ifndef SJ_TABLE_WITNESSES_H
#define SJ_TABLE_WITNESSES_H

#include "utils/sortsupport.h"

#include "spec/join.h"
#include "table/table.h"

typedef struct SjField
{
	int column;
	bool greatest;
	SortSupportData order;
} SjField;

typedef struct SjRule
{
	SjWitnessKind kind;
	int nfields;
	SjField *fields;
} SjRule;

typedef struct SjSummary
{
	int nrules;
	SjRule *rules;
	int nwitnesses; /* per entry; zero if there is no summary */
	MemoryContext scratch;
} SjSummary;

/* The memory for a witness of this packed size. */
static inline Size
sj_witness_room(Size size)
{
	return MAXALIGN(sizeof(Size)) + size;
}

extern SjRow *sj_witness_create(void *memory, const SjTuple *right, Size size,
								uint32 hash);
extern void sj_summary_init(SjSummary *summary, List *rules,
							MemoryContext scratch);
extern bool sj_summary_add(const SjSummary *summary, SjTable *table,
						   SjEntry *entry, const SjTuple *right, uint32 hash,
						   bool must);

#endif /* SJ_TABLE_WITNESSES_H */
