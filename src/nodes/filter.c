/*
 * filter.c
 *		The specs of key filters, to and from custom_private.
 */
#include "postgres.h"

#include "nodes/filter.h"

static void
code_use(SjCodec *codec, SjUseSpec *use)
{
	SJ_CODE_INT(codec, use->opno);
	SJ_CODE_INT(codec, use->key_type);
	SJ_CODE_NODE(codec, use->partitions);
	SJ_CODE_INT(codec, use->relation);
	SJ_CODE_INT(codec, use->index_column);
	SJ_CODE_INT(codec, use->param);
	SJ_CODE_INT(codec, use->max_keys);
	SJ_CODE_INT(codec, use->ordered);
	SJ_CODE_INT(codec, use->reads_all);
	SJ_CODE_INT(codec, use->probe_each);
	SJ_CODE_INT(codec, use->same_keys);
	SJ_CODE_INT(codec, use->forced);
}

static void
code_target(SjCodec *codec, void *spec)
{
	SjTargetSpec *target = spec;

	SJ_CODE_INT(codec, target->node_id);
	SJ_CODE_INT(codec, target->place);
	SJ_CODE_INT(codec, target->column);
	SJ_CODE_INT(codec, target->width);
	SJ_CODE_INT(codec, target->grouping);
	SJ_CODE_INT(codec, target->hidden);
	SJ_CODE_INT(codec, target->needs_all_rows);
	SJ_CODE_NODE(codec, target->awaited_joins);
	if (sj_is_use(target->place))
		code_use(codec, &target->use);
}

static void
code_table(SjCodec *codec, SjProbedTable *table)
{
	SJ_CODE_INT(codec, table->relid);
	SJ_CODE_INT(codec, table->column);
	SJ_CODE_NODE(codec, table->qual);
	SJ_CODE_INT(codec, table->index);
	SJ_CODE_INT(codec, table->opno);
	SJ_CODE_NODE(codec, table->value);
	SJ_CODE_INT(codec, table->patience);
}

void
sj_code_filter(SjCodec *codec, void *spec)
{
	SjFilterSpec *filter = spec;

	SJ_CODE_INT(codec, filter->opno);
	SJ_CODE_INT(codec, filter->collation);
	SJ_CODE_INT(codec, filter->join_id);
	SJ_CODE_INT(codec, filter->built_from);
	SJ_CODE_INT(codec, filter->collecting);
	if (filter->collecting == SJ_COLLECT_FROM_TABLE)
		code_table(codec, &filter->table);
	SJ_CODE_INT(codec, filter->rows_ahead);
	SJ_CODE_INT(codec, filter->calls_stable);
	SJ_CODE_INT(codec, filter->builds_first);
	SJ_CODE_INT(codec, filter->has_uses);
	SJ_CODE_NODE(codec, filter->joins_above);
	SJ_CODE_NODE(codec, filter->route);
	SJ_CODE_STRUCTS(codec, filter->targets, SjTargetSpec, code_target);
}

static void
code_filters(SjCodec *codec, void *spec)
{
	List **filters = spec;

	SJ_CODE_STRUCTS(codec, *filters, SjFilterSpec, sj_code_filter);
}

List *
sj_encode_filters(List *filters)
{
	return sj_encode((void *) &filters, code_filters);
}

List *
sj_decode_filters(const CustomScan *plan)
{
	List *filters = NIL;

	sj_decode(plan->custom_private, (void *) &filters, code_filters);
	return filters;
}
