/*
 * key.c
 *		Hashing and comparing one key column.
 */
#include "postgres.h"

#include "utils/fmgroids.h"
#include "utils/lsyscache.h"

#include "table/key.h"

SjKeyKind
sj_key_kind(Oid opno, Oid collation)
{
	switch (get_opcode(opno))
	{
		case F_INT2EQ:
		case F_INT24EQ:
		case F_INT28EQ:
		case F_INT42EQ:
		case F_INT4EQ:
		case F_INT48EQ:
		case F_INT82EQ:
		case F_INT84EQ:
		case F_INT8EQ:
		case F_OIDEQ:
		case F_ENUM_EQ:
		case F_DATE_EQ:
		case F_TIME_EQ:
		case F_TIMESTAMP_EQ:
		case F_TIMESTAMPTZ_EQ:
			return SJ_KIND_INTEGER;
		case F_UUID_EQ:
			return SJ_KIND_UUID;
		case F_BYTEAEQ:
			return SJ_KIND_BYTES;
		case F_TEXTEQ:
			if (OidIsValid(collation) &&
				get_collation_isdeterministic(collation))
				return SJ_KIND_BYTES;
			return SJ_KIND_OTHER;
		default:
			return SJ_KIND_OTHER;
	}
}

/* Set up all but the columns.  The planner has checked the operator. */
void
sj_key_init(SjKey *key, Oid opno, Oid collation, MemoryContext scratch)
{
	Oid types[SJ_NUM_SIDES];
	Oid hashes[SJ_NUM_SIDES];
	Oid within[SJ_NUM_SIDES];

	key->kind = sj_key_kind(opno, collation);
	key->opno = opno;
	key->collation = collation;
	key->scratch = scratch;

	op_input_types(opno, &types[SJ_LEFT], &types[SJ_RIGHT]);
	for (int side = 0; side < SJ_NUM_SIDES; side++)
		key->widths[side] = get_typlen(types[side]);
	if (key->kind != SJ_KIND_OTHER)
		return;

	if (!get_op_hash_functions(opno, &hashes[SJ_LEFT], &hashes[SJ_RIGHT]) ||
		!get_compatible_hash_operators(opno, &within[SJ_LEFT],
									   &within[SJ_RIGHT]))
		elog(ERROR, "operator %u is not in a complete hash family", opno);

	fmgr_info(get_opcode(opno), &key->equal_across);
	for (int side = 0; side < SJ_NUM_SIDES; side++)
	{
		fmgr_info(hashes[side], &key->hash[side]);
		fmgr_info(get_opcode(within[side]), &key->equal_within[side]);
	}
}

uint64
sj_key_hash_slow(SjKey *key, SjSideId side, Datum value)
{
	MemoryContext old = MemoryContextSwitchTo(key->scratch);
	uint64 hash;

	if (key->kind == SJ_KIND_BYTES)
		hash = sj_hash_varlena(PG_DETOAST_DATUM_PACKED(value));
	else
		hash = sj_mix(DatumGetUInt32(
			FunctionCall1Coll(&key->hash[side], key->collation, value)));

	MemoryContextSwitchTo(old);
	return hash;
}

/* An operator may answer NULL for two values, which is no match. */
static bool
call_equality(FmgrInfo *function, Oid collation, Datum a, Datum b)
{
	LOCAL_FCINFO(call, 2);
	Datum result;

	InitFunctionCallInfoData(*call, function, 2, collation, NULL, NULL);
	call->args[0] = (NullableDatum){a, false};
	call->args[1] = (NullableDatum){b, false};
	result = FunctionCallInvoke(call);
	return !call->isnull && DatumGetBool(result);
}

bool
sj_key_equal_slow(SjKey *key, SjSideId a_side, Datum a, SjSideId b_side,
				  Datum b)
{
	MemoryContext old = MemoryContextSwitchTo(key->scratch);
	bool equal;

	if (key->kind == SJ_KIND_BYTES)
		equal = sj_varlenas_equal(PG_DETOAST_DATUM_PACKED(a),
								  PG_DETOAST_DATUM_PACKED(b));
	else if (a_side == b_side)
		equal = call_equality(&key->equal_within[a_side], key->collation, a, b);
	else if (a_side == SJ_LEFT)
		equal = call_equality(&key->equal_across, key->collation, a, b);
	else
		equal = call_equality(&key->equal_across, key->collation, b, a);

	MemoryContextSwitchTo(old);
	return equal;
}
