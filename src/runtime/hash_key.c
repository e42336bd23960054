/*
 * hash_key.c
 *		Hashing and comparing one key column.
 */
#include "postgres.h"

#include "catalog/objectaccess.h"
#include "catalog/pg_type.h"
#include "nodes/makefuncs.h"
#include "utils/lsyscache.h"

#include "common/compat.h"
#include "runtime/hash_key.h"

/*
 * Set a key up for hashing, all but its columns and its NULL policy.  The
 * planner has checked the operator, which takes the left value first.
 */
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

/* Set fn_expr, from which a polymorphic function learns its argument types. */
static void
describe_call(FmgrInfo *function, Oid collation, Oid first, Oid second)
{
	List *args = list_make2(makeNullConst(first, -1, collation),
							makeNullConst(second, -1, collation));

	fmgr_info_set_expr((Node *) makeFuncExpr(function->fn_oid, BOOLOID, args,
											 InvalidOid, collation,
											 COERCE_EXPLICIT_CALL),
					   function);
}

/*
 * Let a key stand in for an equality of the query, whose operands have these
 * types.  As in any expression, the user must be allowed to execute the
 * operator that was written, which may be the commutator of the key's.  The
 * query names neither the hash functions nor the equalities within one side,
 * so those need no privilege.
 */
void
sj_key_replace_equality(SjKey *key, Oid written, Oid left_type, Oid right_type)
{
	Oid function = get_opcode(written);
	AclResult allowed = sj_function_aclcheck(function, GetUserId());

	if (allowed != ACLCHECK_OK)
		aclcheck_error(allowed, OBJECT_FUNCTION, get_func_name(function));
	InvokeFunctionExecuteHook(function);

	if (key->kind != SJ_KIND_OTHER)
		return;
	describe_call(&key->equal_across, key->collation, left_type, right_type);
	describe_call(&key->equal_within[SJ_LEFT], key->collation, left_type,
				  left_type);
	describe_call(&key->equal_within[SJ_RIGHT], key->collation, right_type,
				  right_type);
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
