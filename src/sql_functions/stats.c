/*
 * stats.c
 *		The pg_semijoin_stats view, and its reset function.
 */
#include "postgres.h"

#include "access/htup_details.h"
#include "catalog/pg_authid.h"
#include "funcapi.h"
#include "miscadmin.h"
#include "utils/acl.h"
#include "utils/builtins.h"

#include "common/stats.h"

PG_FUNCTION_INFO_V1(pg_semijoin_stats);
PG_FUNCTION_INFO_V1(pg_semijoin_stats_reset);

enum
{
	COLUMN_ROLE,
	COLUMN_DATABASE,
	COLUMN_QUERY_ID,
	COLUMN_FEATURE,
	COLUMN_COUNTERS, /* one column each, in the order of SjCounter */
	COLUMN_REFUSAL = COLUMN_COUNTERS + SJ_NUM_COUNTERS,
	NUM_COLUMNS
};

/* NULL if the feature has had nothing to do with the statement. */
static HeapTuple
make_row(TupleDesc columns, const SjStatsEntry *entry, SjFeature feature)
{
	SjVerdict refusal = entry->refusals[feature];
	Datum values[NUM_COLUMNS];
	bool nulls[NUM_COLUMNS] = {[COLUMN_REFUSAL] = refusal == SJ_ACCEPT};
	bool used = refusal != SJ_ACCEPT;

	for (int i = 0; i < SJ_NUM_COUNTERS; i++)
	{
		values[COLUMN_COUNTERS + i] =
			Int64GetDatum(entry->counters[feature][i]);
		used |= entry->counters[feature][i] != 0;
	}
	if (!used)
		return NULL;

	values[COLUMN_ROLE] = ObjectIdGetDatum(entry->key.role);
	values[COLUMN_DATABASE] = ObjectIdGetDatum(entry->key.database);
	values[COLUMN_QUERY_ID] = Int64GetDatum((int64) entry->key.query_id);
	values[COLUMN_FEATURE] = CStringGetTextDatum(sj_feature_name(feature));
	values[COLUMN_REFUSAL] = CStringGetTextDatum(sj_reason(refusal)->code);
	return heap_form_tuple(columns, values, nulls);
}

static List *
visible_rows(FunctionCallInfo fcinfo)
{
	bool sees_all = has_privs_of_role(GetUserId(), ROLE_PG_READ_ALL_STATS);
	List *rows = NIL;
	TupleDesc columns;
	ListCell *lc;

	if (get_call_result_type(fcinfo, NULL, &columns) != TYPEFUNC_COMPOSITE ||
		columns->natts != NUM_COLUMNS)
		elog(ERROR, "pg_semijoin_stats has the wrong result type");
	columns = BlessTupleDesc(columns);

	foreach (lc, sj_stats_entries())
	{
		const SjStatsEntry *entry = lfirst(lc);

		if (!sees_all && entry->key.role != GetUserId())
			continue;
		for (int i = 0; i < SJ_NUM_FEATURES; i++)
		{
			HeapTuple row = make_row(columns, entry, (SjFeature) i);

			if (row != NULL)
				rows = lappend(rows, row);
		}
	}
	return rows;
}

Datum
pg_semijoin_stats(PG_FUNCTION_ARGS)
{
	FuncCallContext *call;
	HeapTuple row;

	if (SRF_IS_FIRSTCALL())
	{
		MemoryContext old;

		call = SRF_FIRSTCALL_INIT();
		old = MemoryContextSwitchTo(call->multi_call_memory_ctx);
		call->user_fctx = visible_rows(fcinfo);
		MemoryContextSwitchTo(old);
	}

	call = SRF_PERCALL_SETUP();
	if (call->call_cntr == (uint64) list_length(call->user_fctx))
		SRF_RETURN_DONE(call);

	row = list_nth(call->user_fctx, (int) call->call_cntr);
	SRF_RETURN_NEXT(call, HeapTupleGetDatum(row));
}

Datum
pg_semijoin_stats_reset(PG_FUNCTION_ARGS)
{
	sj_stats_reset();
	PG_RETURN_VOID();
}
