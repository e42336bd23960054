/*
 * sieve.h
 *		Testing the tuples of a heap page where they lie.
 */
#ifndef SJ_FILTER_SIEVE_H
#define SJ_FILTER_SIEVE_H

#include "storage/bufpage.h"

#include "filter/target.h"

extern void sj_sieve_init(SjTarget *target);
extern int sj_sieve(const SjTarget *target, Page page, OffsetNumber *offsets,
					int n);

#endif /* SJ_FILTER_SIEVE_H */
