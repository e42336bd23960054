/*
 * witnesses.h
 *		Choosing the witness rows of a key.
 */
#ifndef SJ_JOIN_EXEC_WITNESSES_H
#define SJ_JOIN_EXEC_WITNESSES_H

#include "join/exec/field.h"
#include "join/exec/table.h"

/* See nodes/summary.h. */
typedef struct SjRule
{
	int norder;
	int ndistinct;
	SjField *order;
	SjField *distinct;
} SjRule;

typedef struct SjSummary
{
	int nrules;
	SjRule *rules;
	int nwitnesses; /* of all rules together */
	MemoryContext scratch;
} SjSummary;

/* The memory for a witness of this packed size. */
static inline Size
sj_witness_room(Size size)
{
	return MAXALIGN(sizeof(Size)) + size;
}

/* Will any row do, as the residual does not read the right side? */
static inline bool
sj_summary_takes_any_row(const SjSummary *summary)
{
	return summary->nwitnesses == 1 && summary->rules[0].norder == 0;
}

extern SjRow *sj_witness_create(void *memory, const SjTuple *right, Size size,
								uint32 hash);
extern void sj_summary_init(SjSummary *summary, List *rules,
							MemoryContext scratch);
extern bool sj_summary_add(const SjSummary *summary, SjTable *table,
						   SjRow **witnesses, const SjTuple *right, uint32 hash,
						   bool must);
extern bool sj_summary_refer(const SjSummary *summary, SjRow **witnesses,
							 SjTuple *right, SjRow *row);

#endif /* SJ_JOIN_EXEC_WITNESSES_H */
