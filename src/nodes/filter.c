/*
 * filter.c
 *		The specs of key filters, to and from custom_private.
 */
#include "postgres.h"

#include "nodes/filter.h"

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
}

void
sj_code_filter(SjCodec *codec, void *spec)
{
	SjFilterSpec *filter = spec;

	SJ_CODE_INT(codec, filter->opno);
	SJ_CODE_INT(codec, filter->collation);
	SJ_CODE_INT(codec, filter->join_id);
	SJ_CODE_INT(codec, filter->built_from);
	SJ_CODE_INT(codec, filter->reads_ahead);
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
