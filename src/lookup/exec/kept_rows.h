/*
 * kept_rows.h
 *		How a lookup stores its rows, and finds those that a run may want.
 */
#ifndef SJ_LOOKUP_EXEC_KEPT_ROWS_H
#define SJ_LOOKUP_EXEC_KEPT_ROWS_H

#include "nodes/execnodes.h"

#include "nodes/lookup.h"
#include "runtime/multimap_merge.h"

typedef struct SjKeptRows SjKeptRows;

extern SjKeptRows *sj_kept_create(const SjLookupSpec *spec, TupleDesc row,
								  PlanState *owner, SjMapMerge *merge);
extern void sj_kept_reset(SjKeptRows *kept, SjMultimap *map);
extern void sj_kept_seal(SjKeptRows *kept);

/* Both evaluate the key in the owner's expression context. */
extern bool sj_kept_add(SjKeptRows *kept, TupleTableSlot *row,
						SjPosition position);
extern bool sj_kept_start_probe(SjKeptRows *kept);
extern bool sj_kept_added_hash(const SjKeptRows *kept, uint32 *hash);
extern uint32 sj_kept_wanted_hash(const SjKeptRows *kept);
extern bool sj_kept_finds_several(SjKeptRows *kept);

/* A run for several values asks for each.  False if it must give up. */
extern bool sj_kept_start_merge(SjKeptRows *kept);
extern bool sj_kept_want_key(SjKeptRows *kept);
extern bool sj_kept_want_element(SjKeptRows *kept, Datum value);
extern NullableDatum sj_kept_outer_array(SjKeptRows *kept);

extern TupleTableSlot *sj_kept_next(SjKeptRows *kept, int *copies);
extern TupleTableSlot *sj_kept_again(SjKeptRows *kept);
extern bool sj_kept_one_row_decides(const SjKeptRows *kept);
extern bool sj_kept_probe_wants_added(const SjKeptRows *kept);

#endif /* SJ_LOOKUP_EXEC_KEPT_ROWS_H */
