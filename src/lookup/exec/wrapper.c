/*
 * wrapper.c
 *		What a lookup and a result cache share: an input that they may not run.
 */
#include "postgres.h"

#include "executor/executor.h"
#include "miscadmin.h"

#include "common/compat.h"
#include "common/stats.h"
#include "lookup/exec/wrapper.h"
#include "runtime/fetch.h"

/*
 * The input's state is not made the left tree, since the server would then tell
 * it of every changed parameter, and so rewind it while it is being kept.
 */
void
sj_wrapper_begin(SjWrapper *wrapper, const SjWrapperSpec *spec, int eflags)
{
	PlanState *state = &wrapper->scan.ss.ps;

	Assert((eflags & (EXEC_FLAG_BACKWARD | EXEC_FLAG_MARK)) == 0);
	wrapper->input = ExecInitNode(outerPlan(state->plan), state->state, eflags);
	wrapper->scan.custom_ps = list_make1(wrapper->input);
	wrapper->memory = sj_wrapper_memory();
	wrapper->lifetime = spec->lifetime;
	wrapper->discreet = spec->near_hidden_rows && state->state->es_instrument;

	/* A row comes in the input's slot or in a virtual one. */
	state->resultopsfixed = false;
}

void
sj_wrapper_end(SjWrapper *wrapper)
{
	sj_stats_add(wrapper->scan.ss.ps.state, SJ_SUBQUERY_LOOKUP, SJ_STAT_SPILLS,
				 wrapper->usage.spills);
	sj_wrapper_drop_map(wrapper);
	ExecEndNode(wrapper->input);
}

/* Pass a rescan on, to take effect when the input is next needed. */
void
sj_wrapper_note_rescan(SjWrapper *wrapper)
{
	Bitmapset *changed = wrapper->scan.ss.ps.chgParam;

	if (changed != NULL && !bms_is_subset(changed, wrapper->input->chgParam))
		UpdateChangedParamSet(wrapper->input, changed);
	wrapper->input_is_stale = true;
}

/* Asked at the start of each run: must all that was kept so far go? */
bool
sj_wrapper_has_expired(SjWrapper *wrapper)
{
	bool new_fetch = wrapper->fetch != sj_fetch.number;

	wrapper->fetch = sj_fetch.number;
	return (new_fetch && wrapper->lifetime != SJ_FOR_STATEMENT) ||
		   (wrapper->map != NULL && sj_multimap_is_in_the_way(wrapper->map));
}

/* A run that has returned kept rows cannot go on with those of its input. */
bool
sj_wrapper_may_keep(const SjWrapper *wrapper)
{
	return wrapper->lifetime != SJ_FOR_LAST_FETCH || !sj_fetch.may_pause;
}

void
sj_wrapper_rewind(SjWrapper *wrapper)
{
	if (wrapper->input_is_stale)
		ExecReScan(wrapper->input);
	wrapper->input_is_stale = false;
}

void
sj_wrapper_drop_map(SjWrapper *wrapper)
{
	if (wrapper->map != NULL)
		sj_multimap_destroy(wrapper->map);
	wrapper->map = NULL;
}

static int64
kilobytes(uint64 bytes)
{
	return (int64) ((bytes + 1023) / 1024);
}

void
sj_wrapper_explain_usage(const SjWrapper *wrapper, ExplainState *es)
{
	bool all = es->format != EXPLAIN_FORMAT_TEXT;

	if (wrapper->discreet)
		return;
	if (all || wrapper->usage.memory > 0)
		ExplainPropertyInteger("Peak Memory Usage", "kB",
							   kilobytes(wrapper->usage.memory), es);
	if (all || wrapper->usage.disk > 0)
		ExplainPropertyInteger("Disk Usage", "kB",
							   kilobytes(wrapper->usage.disk), es);
}

Size
sj_wrapper_memory(void)
{
	return (Size) Min(work_mem * hash_mem_multiplier * 1024,
					  (double) (SIZE_MAX / 2));
}
