/*
 * index_probe.h
 *		Answering a run of IN from an index on the subquery's column.
 */
#ifndef SJ_LOOKUP_EXEC_INDEX_PROBE_H
#define SJ_LOOKUP_EXEC_INDEX_PROBE_H

#include "lookup/exec/tables.h"

typedef struct SjIndexProbe SjIndexProbe;

typedef enum SjIndexAnswer
{
	SJ_INDEX_MATCH,
	SJ_INDEX_NO_MATCH,
	SJ_INDEX_UNKNOWN,	/* no match, but the subquery has a NULL */
	SJ_INDEX_NO_VALUE,	/* the left value is NULL */
	SJ_INDEX_UNDECIDED, /* within the allowed work */
	SJ_INDEX_UNUSABLE
} SjIndexAnswer;

extern SjIndexProbe *sj_index_probe_create(const SjLookupSpec *spec,
										   SjTables *tables,
										   ExprContext *context);
extern SjIndexAnswer sj_index_probe(SjIndexProbe *probe, double child_rows,
									TupleTableSlot **match);
extern bool sj_index_probes_are_wasteful(const SjIndexProbe *probe);

#endif /* SJ_LOOKUP_EXEC_INDEX_PROBE_H */
