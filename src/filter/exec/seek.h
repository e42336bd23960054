/*
 * seek.h
 *		Lets a btree scan jump over the rows that are not wanted.
 */
#ifndef SJ_FILTER_EXEC_SEEK_H
#define SJ_FILTER_EXEC_SEEK_H

#include "nodes/execnodes.h"

#include "filter/exec/key_list.h"

typedef struct SjSeeker SjSeeker;

extern SjSeeker *sj_seeker_create(ScanState *scan, int index_column,
								  Oid key_type, bool forced);
extern void sj_seeker_set_keys(SjSeeker *seeker, SjKeyValues keys);
extern bool sj_seek_is_due(SjSeeker *seeker);
extern void sj_seek_found_row(SjSeeker *seeker);
extern bool sj_seek_next_key(SjSeeker *seeker, TupleTableSlot *row);
extern void sj_seeker_mark(SjSeeker *seeker);
extern void sj_seeker_restore(SjSeeker *seeker);
extern void sj_seeker_reset(SjSeeker *seeker);

extern void sj_prepare_seek(SjTarget *target);
extern void sj_seek_past_row(SjTarget *target, TupleTableSlot *row);
extern bool sj_merge_wants_row(SjTarget *target, TupleTableSlot *row);

#endif /* SJ_FILTER_EXEC_SEEK_H */
