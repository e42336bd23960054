/*
 * gate.c
 *		What happens before a scan is read: a partition is skipped, or a shard
 *		gets its keys.
 */
#include "postgres.h"

#include "utils/array.h"

#include "filter/exec/gate.h"
#include "filter/exec/partitions.h"
#include "filter/exec/readiness.h"

/* Set the parameter that a foreign scan ships; see filter/plan/shards.c. */
static void
send_keys(SjTarget *target)
{
	const SjUseSpec *use = target->use;
	EState *estate = target->node->state;
	ParamExecData *params = &estate->es_param_exec_vals[use->param];
	SjKeyValues keys;
	MemoryContext old;
	int16 length;
	bool by_value;
	char align;

	if (!sj_target_keys(target, use->max_keys, &keys))
		return;

	get_typlenbyvalalign(use->key_type, &length, &by_value, &align);
	old = MemoryContextSwitchTo(estate->es_query_cxt);
	params[0].value = PointerGetDatum(construct_array(
		keys.values, (int) keys.count, use->key_type, length, by_value, align));
	params[1].value = BoolGetDatum(true);
	MemoryContextSwitchTo(old);
	sj_count_use(target, 1);
}

/*
 * Is the scan to return no further row?  Clears *settled if a later answer may
 * differ.  A foreign scan evaluates its parameters when it is first read.
 */
bool
sj_gate_is_shut(SjTarget *target, bool *settled)
{
	uint64 generation;

	if (target->place == SJ_PLACE_SHARD)
	{
		if (target->decided_for == 0 && sj_may_test(target) &&
			sj_may_use_keys(target))
			send_keys(target);
		target->decided_for = 1;
		return false;
	}

	*settled &= target->use->same_keys;
	if (!sj_may_test(target))
	{
		*settled &= !sj_may_test_later(target);
		return false;
	}

	generation = target->filter->generation + 1;
	if (target->decided_for != generation)
	{
		target->decided_for = generation;
		target->shut =
			sj_may_use_catalogs(target) && sj_target_skips_partition(target);
		sj_count_use(target, target->shut);
		if (target->shut)
			target->rows_spared += sj_target_table_rows(target);
	}
	return target->shut;
}
