/*
 * shard_keys.c
 *		The Shard Keys node: the parameters of one remote query.
 *
 * See attach/key_shards.c for that query.  NULLs leave it unrestricted.
 */
#include "postgres.h"

#include "commands/explain.h"
#include "common/string.h"
#include "executor/executor.h"
#include "miscadmin.h"
#include "utils/array.h"
#include "utils/builtins.h"
#include "utils/sortsupport.h"
#include "utils/typcache.h"

#include "compat.h"
#include "exec/key_source.h"

/* In rows of a Seq Scan; see key_source.h. */
#define REMOTE_ROW_WORK 10
#define ROUND_TRIP_WORK 4000
#define QUERY_SHARE 0.06

/* A key that is sent and probed for costs as much as some received rows. */
#define ROWS_PER_KEY 50
#define FEW_KEYS 100
#define MAX_KEYS 50000

typedef struct ShardKeysState
{
	CustomScanState css;
	SjShardSpec spec;
	Oid role;
	bool done;
	const char *sent;
} ShardKeysState;

/* The shard may have an encoding that lacks any other character. */
static bool
is_plain_ascii(const SjKeyList *keys)
{
	if (TupleDescAttr(keys->fields, 0)->attlen != -1)
		return true;

	for (int64 n = 0; n < keys->count; n++)
	{
		char *key = TextDatumGetCString(keys->values[n]);
		bool is_ascii = pg_is_ascii(key);

		CHECK_FOR_INTERRUPTS();
		pfree(key);
		if (!is_ascii)
			return false;
	}
	return true;
}

static void
send_list(const SjKeyList *keys, TupleTableSlot *row)
{
	Form_pg_attribute field = TupleDescAttr(keys->fields, 0);

	row->tts_values[SJ_SHARD_LIST] = PointerGetDatum(
		construct_array(keys->values, (int) keys->count, field->atttypid,
						field->attlen, field->attbyval, field->attalign));
	row->tts_isnull[SJ_SHARD_LIST] = false;
}

static void
send_range(const SjKeyList *keys, TupleTableSlot *row)
{
	SortSupportData order = {.ssup_cxt = CurrentMemoryContext};
	Oid type = TupleDescAttr(keys->fields, 0)->atttypid;
	Datum least = keys->values[0];
	Datum greatest = least;

	PrepareSortSupportFromOrderingOp(
		lookup_type_cache(type, TYPECACHE_LT_OPR)->lt_opr, &order);
	for (int64 n = 1; n < keys->count; n++)
	{
		CHECK_FOR_INTERRUPTS();
		if (order.comparator(keys->values[n], least, &order) < 0)
			least = keys->values[n];
		else if (order.comparator(keys->values[n], greatest, &order) > 0)
			greatest = keys->values[n];
	}

	row->tts_values[SJ_SHARD_LEAST] = least;
	row->tts_values[SJ_SHARD_GREATEST] = greatest;
	row->tts_isnull[SJ_SHARD_LEAST] = false;
	row->tts_isnull[SJ_SHARD_GREATEST] = false;
}

/* Returns what was sent.  A recheck is about a row that our snapshot lacks. */
static const char *
fill_row(ShardKeysState *state, TupleTableSlot *row)
{
	const SjShardSpec *spec = &state->spec;
	PlanState *self = &state->css.ss.ps;
	double budget = spec->forced
						? SJ_KEY_WORK_UNLIMITED
						: ROUND_TRIP_WORK +
							  QUERY_SHARE * REMOTE_ROW_WORK * spec->shard_rows;
	SjKeyList *keys;

	if (self->state->es_epq_active != NULL || GetUserId() != state->role ||
		sj_read_keys(self, &spec->source, false, budget, 0, &keys) !=
			SJ_KEYS_OK)
		return "Nothing";

	if (keys->count <=
			Min(FEW_KEYS + spec->shard_rows / ROWS_PER_KEY, MAX_KEYS) &&
		is_plain_ascii(keys))
	{
		send_list(keys, row);
		return "List";
	}
	if (!spec->has_range)
		return "Nothing";
	send_range(keys, row);
	return "Range";
}

static TupleTableSlot *
exec_shard_keys(CustomScanState *css)
{
	ShardKeysState *state = (ShardKeysState *) css;
	TupleTableSlot *row = ExecClearTuple(css->ss.ps.ps_ResultTupleSlot);

	if (state->done)
		return NULL;

	state->done = true;
	memset(row->tts_isnull, true, SJ_NUM_SHARD_COLUMNS);
	state->sent = fill_row(state, row);
	return ExecStoreVirtualTuple(row);
}

static void
begin_shard_keys(CustomScanState *css, EState *estate, int eflags)
{
	ShardKeysState *state = (ShardKeysState *) css;

	state->spec =
		sj_decode_shard(((CustomScan *) css->ss.ps.plan)->custom_private);
	state->role = GetUserId();
}

static void
rescan_shard_keys(CustomScanState *css)
{
	((ShardKeysState *) css)->done = false;
}

static void
end_shard_keys(CustomScanState *css)
{
}

static void
explain_shard_keys(CustomScanState *css, List *ancestors, ExplainState *es)
{
	ShardKeysState *state = (ShardKeysState *) css;

	ExplainPropertyText("Keys From", sj_describe_source(&state->spec.source),
						es);
	if (es->analyze && state->sent != NULL)
		ExplainPropertyText("Sent", state->sent, es);
}

static Node *
create_shard_keys(CustomScan *plan)
{
	static const CustomExecMethods methods = {
		.CustomName = SJ_SHARD_KEYS_NAME,
		.BeginCustomScan = begin_shard_keys,
		.ExecCustomScan = exec_shard_keys,
		.EndCustomScan = end_shard_keys,
		.ReScanCustomScan = rescan_shard_keys,
		.ExplainCustomScan = explain_shard_keys};
	ShardKeysState *state =
		(ShardKeysState *) newNode(sizeof(ShardKeysState), T_CustomScanState);

	state->css.methods = &methods;
	return (Node *) state;
}

const CustomScanMethods sj_shard_keys_methods = {SJ_SHARD_KEYS_NAME,
												 create_shard_keys};
