/*
 * key_list.h
 *		A ready filter's keys themselves, for a target that uses them.
 */
#ifndef SJ_FILTER_EXEC_KEY_LIST_H
#define SJ_FILTER_EXEC_KEY_LIST_H

#include "filter/exec/target.h"

/* Each once.  Integers ascend. */
typedef struct SjKeyValues
{
	int64 count;
	Datum *values;
} SjKeyValues;

/* It lives in a memory context of its own, until the filter is cleared. */
typedef struct SjKeyUses
{
	int64 count;	  /* at most so many keys; negative if they are not known */
	SjKeyValues keys; /* once they have been asked for */
	List *parents;	  /* partitions.c */
} SjKeyUses;

extern void sj_filter_list_keys(SjFilter *filter);
extern SjKeyUses *sj_key_uses(const SjTarget *target);
extern bool sj_target_keys(const SjTarget *target, double most,
						   SjKeyValues *keys);
extern bool sj_target_range(const SjTarget *target, Datum *least,
							Datum *greatest);

#endif /* SJ_FILTER_EXEC_KEY_LIST_H */
