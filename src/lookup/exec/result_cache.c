/*
 * result_cache.c
 *		The Result Cache node, which runs a subquery once for each set of outer
 *		values.
 *
 * An entry of the cache is one string: the outer values, a summary, and the
 * rows.  Values are compared bit by bit, since the subquery could tell 1 from
 * 1.00.  Rows are recorded as they pass, so nothing is read ahead.
 *
 * Each run, from one rescan to the next, begins in START and goes to:
 *
 * REPLAY	  on a hit, which returns the entry's rows;
 * RECORD	  on a miss, which returns the child's and makes an entry of them;
 * RUN_CHILD  if the result is not to be cached, or turns out too large.
 *
 * A cache that never hits may add 3% to the child's time.  Whenever it
 * has taken more than that and what its hits saved, runs go past it.
 *
 * ANY and ALL may stop early, and leave an incomplete entry.  A later run that
 * gets to its end goes from REPLAY to RECORD, and so returns some rows twice.
 */
#include "postgres.h"

#include "access/detoast.h"
#include "executor/executor.h"
#include "utils/lsyscache.h"
#include "utils/ruleutils.h"

#include "common/compat.h"
#include "lookup/exec/keeper.h"
#include "nodes/lookup.h"
#include "runtime/clock.h"
#include "runtime/hash_key.h"
#include "runtime/packer.h"

/* The runs that are left alone, so that a short statement builds nothing. */
#define UNCACHED_RUNS 2

#define OVERHEAD_SHARE 0.03
#define FIRST_CREDIT (50 * SJ_MICROSECOND)
#define RECENT_RUNS 32

/* A run must take this long for its result to be worth a temporary file. */
#define WORTH_A_FILE (20 * SJ_MICROSECOND)

typedef enum CacheState
{
	START,
	REPLAY,
	RECORD,
	RUN_CHILD,
	DONE
} CacheState;

/* Stands between the key and the rows of an entry. */
typedef struct Summary
{
	uint32 rows : 31;
	uint32 complete : 1;
} Summary;

typedef struct Cache
{
	SjKeeper keeper;
	SjCacheSpec spec;
	CacheState state;

	Bitmapset *key_params;
	SjPacker key_packer;
	SjPacker row_packer;
	Datum *values; /* of the key */
	bool *nulls;
	Size max_entry_size;

	StringInfoData entry; /* this run's key, and what is recorded after it */
	int key_size;
	uint32 hash;
	Summary summary; /* of the rows recorded, or of those left to replay */
	const char *next_row;
	int64 replayed; /* rows of incomplete entries */

	SjMeter child_meter;
	SjMeter own_meter;
	SjRecentMean child_run;
	bool ran_child; /* in this run */
	double credit;	/* the time that the cache may still take */

	int64 fresh_runs; /* since a parameter outside the key changed */
	int64 runs;
	int64 hits;
} Cache;

static void
prepare(Cache *cache)
{
	PlanState *state = &cache->keeper.css.ss.ps;
	TupleDesc row = ExecGetResultType(state);
	int nparams = list_length(cache->spec.params);

	sj_packer_init(&cache->key_packer, nparams);
	for (int i = 0; i < nparams; i++)
	{
		Param *param = list_nth(cache->spec.params, i);
		int16 length;
		bool by_value;

		cache->key_params = bms_add_member(cache->key_params, param->paramid);
		get_typlenbyval(param->paramtype, &length, &by_value);
		sj_packer_add(&cache->key_packer, i, length, by_value);
	}

	sj_packer_init(&cache->row_packer, row->natts);
	for (int i = 0; i < row->natts; i++)
		sj_packer_add(&cache->row_packer, i, TupleDescAttr(row, i)->attlen,
					  TupleDescAttr(row, i)->attbyval);

	cache->values = palloc(nparams * sizeof(Datum));
	cache->nulls = palloc(nparams * sizeof(bool));
	cache->max_entry_size = Min(cache->keeper.memory / 8, SJ_MAX_STRING_LENGTH);
	initStringInfo(&cache->entry);
	cache->credit = FIRST_CREDIT;
	if (cache->spec.common.forced)
	{
		sj_meter_switch_off(&cache->child_meter);
		sj_meter_switch_off(&cache->own_meter);
	}
}

/* Would the values fit in so many bytes?  Asking copies nothing. */
static inline bool
values_fit(const SjPacker *packer, const Datum *values, const bool *nulls,
		   Size room)
{
	Size size = 0;

	for (int i = 0; !packer->is_simple && i < packer->ncolumns; i++)
	{
		if (packer->columns[i].length == -1 && !nulls[i] &&
			!VARATT_IS_EXTERNAL_ONDISK(DatumGetPointer(values[i])))
			size += toast_datum_size(values[i]);
	}
	return size <= room;
}

static bool
make_key(Cache *cache)
{
	ParamExecData *params = cache->keeper.css.ss.ps.state->es_param_exec_vals;

	for (int i = 0; i < cache->key_packer.ncolumns; i++)
	{
		const Param *param = list_nth(cache->spec.params, i);

		cache->values[i] = params[param->paramid].value;
		cache->nulls[i] = params[param->paramid].isnull;
	}

	if (!values_fit(&cache->key_packer, cache->values, cache->nulls,
					cache->max_entry_size / 2))
		return false;
	cache->entry.len = 0;
	sj_pack(&cache->key_packer, cache->values, cache->nulls, &cache->entry);
	cache->key_size = cache->entry.len;
	cache->hash = (uint32) sj_hash_bytes(cache->entry.data, cache->key_size);
	return true;
}

/* Go to the key's next entry.  It has several only if some are incomplete. */
static bool
next_entry(Cache *cache)
{
	SjStringHeader header;
	const char *entry;

	while ((entry = sj_multimap_next(cache->keeper.map, &header)) != NULL)
	{
		if (header.length < cache->key_size ||
			memcmp(entry, cache->entry.data, cache->key_size) != 0)
			continue;
		memcpy(&cache->summary, entry + cache->key_size, sizeof(Summary));
		cache->next_row = entry + cache->key_size + sizeof(Summary);
		cache->replayed += cache->summary.rows;
		return true;
	}
	return false;
}

static void
create_map(Cache *cache)
{
	SjKeeper *keeper = &cache->keeper;

	sj_keeper_drop_map(keeper);
	keeper->map = sj_multimap_create(keeper->css.ss.ps.state->es_query_cxt,
									 keeper->memory - cache->max_entry_size,
									 false, &keeper->usage);
}

static bool
is_worth_a_file(const Cache *cache)
{
	return cache->spec.common.forced || cache->child_run.mean >= WORTH_A_FILE;
}

/* A full cache is emptied, unless it is worth a temporary file and gets one. */
static void
store_entry(Cache *cache)
{
	StringInfo entry = &cache->entry;

	memcpy(entry->data + cache->key_size, &cache->summary, sizeof(Summary));
	while (!sj_multimap_add(cache->keeper.map, cache->hash, entry->data,
							entry->len))
	{
		if (!is_worth_a_file(cache) || !sj_multimap_spill(cache->keeper.map))
			create_map(cache);
	}
}

static CacheState
start_child(Cache *cache, bool record)
{
	cache->ran_child = true;
	if (!record)
		return RUN_CHILD;

	cache->summary = (Summary){0};
	appendStringInfoSpaces(&cache->entry, sizeof(Summary));
	return RECORD;
}

static void
forget_results(Cache *cache)
{
	sj_keeper_drop_map(&cache->keeper);
	cache->fresh_runs = 0;
}

static CacheState
look_up(Cache *cache)
{
	if (cache->keeper.map == NULL)
		create_map(cache);
	if (!make_key(cache))
		return start_child(cache, false);

	cache->replayed = 0;
	sj_multimap_find(cache->keeper.map, cache->hash);
	if (!next_entry(cache))
		return start_child(cache, true);
	cache->hits++;
	return REPLAY;
}

static CacheState
start_run(Cache *cache)
{
	CacheState state;

	cache->runs++;
	if (sj_keeper_has_expired(&cache->keeper))
		forget_results(cache);

	/* A count of hits would tell which hidden rows have the same values. */
	if (cache->keeper.counts_could_leak || !sj_keeper_may_keep(&cache->keeper))
		return start_child(cache, false);
	if ((++cache->fresh_runs <= UNCACHED_RUNS || cache->credit < 0) &&
		!cache->spec.common.forced)
		return start_child(cache, false);

	sj_meter_begin(&cache->own_meter);
	state = look_up(cache);
	sj_meter_end(&cache->own_meter);
	return state;
}

static inline TupleTableSlot *
next_child_row(Cache *cache)
{
	TupleTableSlot *slot;

	sj_meter_begin(&cache->child_meter);
	sj_keeper_rescan_child(&cache->keeper);
	slot = ExecProcNode(cache->keeper.child);
	sj_meter_end(&cache->child_meter);
	return slot;
}

static TupleTableSlot *
replay_row(Cache *cache)
{
	PlanState *state = &cache->keeper.css.ss.ps;
	TupleTableSlot *slot = ExecClearTuple(state->ps_ResultTupleSlot);

	ResetExprContext(state->ps_ExprContext);
	cache->summary.rows--;
	cache->next_row = sj_unpack(&cache->row_packer, cache->next_row,
								slot->tts_values, slot->tts_isnull,
								state->ps_ExprContext->ecxt_per_tuple_memory);
	return ExecStoreVirtualTuple(slot);
}

static TupleTableSlot *
record_row(Cache *cache)
{
	TupleTableSlot *slot = next_child_row(cache);
	bool fits = true;

	sj_meter_begin(&cache->own_meter);
	if (!TupIsNull(slot))
	{
		slot_getallattrs(slot);
		fits = values_fit(&cache->row_packer, slot->tts_values,
						  slot->tts_isnull, cache->max_entry_size);
		if (fits)
			sj_pack(&cache->row_packer, slot->tts_values, slot->tts_isnull,
					&cache->entry);
		cache->summary.rows++;
	}

	if (!fits || (Size) cache->entry.len > cache->max_entry_size ||
		cache->summary.rows > cache->max_entry_size)
		cache->state = RUN_CHILD;
	else if (TupIsNull(slot) || cache->spec.reader == SJ_READS_FIRST_ROW)
	{
		cache->summary.complete = true;
		store_entry(cache);
		cache->state = DONE;
	}
	sj_meter_end(&cache->own_meter);
	return slot;
}

static inline TupleTableSlot *
next_row(Cache *cache)
{
	for (;;)
	{
		switch (cache->state)
		{
			case START:
				cache->state = start_run(cache);
				sj_verify_cache_run(&cache->keeper.check,
									&cache->keeper.css.ss.ps,
									cache->state == REPLAY, cache->spec.reader,
									cache->key_params);
				break;
			case REPLAY:
				if (cache->summary.rows > 0)
					return replay_row(cache);
				if (cache->summary.complete)
					return NULL;
				if (!next_entry(cache))
					cache->state = start_child(cache, true);
				break;
			case RECORD:
				return record_row(cache);
			case RUN_CHILD:
				return next_child_row(cache);
			case DONE:
				return NULL;
		}
	}
}

static TupleTableSlot *
exec_cache(CustomScanState *state)
{
	return sj_verify_row(&((SjKeeper *) state)->check,
						 next_row((Cache *) state));
}

static inline void
count_run(Cache *cache)
{
	double child_time = sj_meter_take(&cache->child_meter);

	if (cache->ran_child)
		sj_add_to_mean(&cache->child_run, child_time, RECENT_RUNS);
	cache->credit += (cache->ran_child ? child_time * OVERHEAD_SHARE
									   : cache->child_run.mean) -
					 sj_meter_take(&cache->own_meter);
	cache->ran_child = false;
}

static void
rescan_cache(CustomScanState *state)
{
	Cache *cache = (Cache *) state;

	/* Store an incomplete result only if it far exceeds those just replayed. */
	if (cache->state == RECORD && cache->spec.reader == SJ_READS_SOME_ROWS &&
		cache->summary.rows > 2 * cache->replayed)
		store_entry(cache);
	if (cache->state != START)
		count_run(cache);

	if (!bms_is_subset(state->ss.ps.chgParam, cache->key_params))
		forget_results(cache);
	sj_keeper_defer_rescan(&cache->keeper);
	cache->state = START;
}

static void
begin_cache(CustomScanState *state, EState *estate, int eflags)
{
	Cache *cache = (Cache *) state;

	sj_keeper_begin(&cache->keeper, &cache->spec.common, eflags);
	prepare(cache);
}

static void
end_cache(CustomScanState *state)
{
	sj_keeper_end((SjKeeper *) state);
}

static void
explain_cache(CustomScanState *state, List *ancestors, ExplainState *es)
{
	Cache *cache = (Cache *) state;
	List *context =
		set_deparse_context_plan(es->deparse_cxt, state->ss.ps.plan, ancestors);
	List *key = NIL;
	ListCell *lc;

	foreach (lc, cache->spec.params)
		key =
			lappend(key, deparse_expression(lfirst(lc), context, true, false));
	ExplainPropertyList("Cache Key", key, es);

	if (!es->analyze)
		return;
	ExplainPropertyInteger("Cache Hits", NULL, cache->hits, es);
	ExplainPropertyInteger("Cache Misses", NULL, cache->runs - cache->hits, es);
	sj_keeper_explain_usage(&cache->keeper, es);
}

static const CustomExecMethods exec_methods = {
	.CustomName = SJ_CACHE_NAME,
	.BeginCustomScan = begin_cache,
	.ExecCustomScan = exec_cache,
	.EndCustomScan = end_cache,
	.ReScanCustomScan = rescan_cache,
	.ExplainCustomScan = explain_cache,
};

static Node *
create_cache(CustomScan *plan)
{
	Cache *cache = (Cache *) newNode(sizeof(Cache), T_CustomScanState);

	cache->keeper.css.methods = &exec_methods;
	cache->spec = sj_decode_cache(plan);
	return (Node *) cache;
}

const CustomScanMethods sj_cache_methods = {
	.CustomName = SJ_CACHE_NAME,
	.CreateCustomScanState = create_cache,
};
