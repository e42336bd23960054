/*
 * sieve.h
 *		Testing the tuples of a heap page where they lie.
 */
#ifndef SJ_FILTER_EXEC_SIEVE_H
#define SJ_FILTER_EXEC_SIEVE_H

#include "storage/bufpage.h"

#include "filter/exec/target.h"

/* Some of the visible tuples of a page. */
typedef struct SjPageRows
{
	Page page;
	OffsetNumber *offsets;
	int n;
	ptrdiff_t ahead; /* prefetch memory that lies this far from each of them */
} SjPageRows;

extern void sj_sieve_init(SjTarget *target, Relation table);
extern int sj_sieve(const SjTarget *target, const SjPageRows *rows);

#endif /* SJ_FILTER_EXEC_SIEVE_H */
