/*
 * unique_keys.h
 *		Which tables of a join contribute one row, given some values.
 */
#ifndef SJ_ANALYZE_UNIQUE_KEYS_H
#define SJ_ANALYZE_UNIQUE_KEYS_H

#include "analyze/query_level.h"

extern Bitmapset *sj_tables_identified_by(SjQueryLevel *level,
										  const Bitmapset *among, List *clauses,
										  List *outputs, bool nulls_count);
extern bool sj_seems_to_match_once(SjQueryLevel *level, const Bitmapset *tables,
								   const Bitmapset *others);

#endif /* SJ_ANALYZE_UNIQUE_KEYS_H */
