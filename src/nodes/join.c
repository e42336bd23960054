/*
 * join.c
 *		The join's spec, to and from custom_private.
 */
#include "postgres.h"

#include "nodes/join.h"

static void
code_key(SjCodec *codec, void *spec)
{
	SjJoinKeySpec *key = spec;

	SJ_CODE_INT(codec, key->opno);
	SJ_CODE_INT(codec, key->written_opno);
	SJ_CODE_INT(codec, key->collation);
	SJ_CODE_INT(codec, key->nulls);
	for (SjSideId side = SJ_LEFT; side < SJ_NUM_SIDES; side++)
	{
		SJ_CODE_INT(codec, key->columns[side]);
		SJ_CODE_INT(codec, key->types[side]);
	}
}

static void
code_field(SjCodec *codec, void *spec)
{
	SjFieldSpec *field = spec;

	SJ_CODE_INT(codec, field->kind);
	SJ_CODE_INT(codec, field->column);
	SJ_CODE_INT(codec, field->second_column);
	SJ_CODE_INT(codec, field->range_type);
	SJ_CODE_INT(codec, field->comparator);
	SJ_CODE_INT(codec, field->less_operator);
	SJ_CODE_INT(codec, field->collation);
	SJ_CODE_INT(codec, field->greatest);
	SJ_CODE_INT(codec, field->null_passes);
}

static void
code_rule(SjCodec *codec, void *spec)
{
	SjRuleSpec *rule = spec;

	SJ_CODE_STRUCTS(codec, rule->order, SjFieldSpec, code_field);
	SJ_CODE_STRUCTS(codec, rule->distinct, SjFieldSpec, code_field);
}

static void
code_join(SjCodec *codec, void *spec)
{
	SjJoinSpec *join = spec;

	SJ_CODE_INT(codec, join->flags);
	for (SjSideId side = SJ_LEFT; side < SJ_NUM_SIDES; side++)
	{
		SJ_CODE_NODE(codec, join->sides[side].columns);
		SJ_CODE_INT(codec, join->sides[side].may_keep);
		SJ_CODE_INT(codec, join->sides[side].calls_stable);
		SJ_CODE_BITMAPSET(codec, join->sides[side].params);
	}
	SJ_CODE_INT(codec, join->compared_columns);
	SJ_CODE_NODE(codec, join->operand_columns);
	SJ_CODE_STRUCTS(codec, join->keys, SjJoinKeySpec, code_key);
	SJ_CODE_STRUCTS(codec, join->rules, SjRuleSpec, code_rule);
	SJ_CODE_STRUCTS(codec, join->filters, SjFilterSpec, sj_code_filter);
	if (SJ_CODE_INT(codec, join->has_search))
	{
		code_field(codec, &join->search.right);
		code_field(codec, &join->search.left);
		SJ_CODE_INT(codec, join->search.inclusive);
	}
}

List *
sj_encode_join(SjJoinSpec *spec)
{
	return sj_encode(spec, code_join);
}

SjJoinSpec
sj_decode_join(const CustomScan *plan)
{
	SjJoinSpec spec = {0};

	sj_decode(plan->custom_private, &spec, code_join);
	return spec;
}
