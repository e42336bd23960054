/*
 * source.c
 *		Reads the keys of an arm, within a budget.
 *
 * No subquery is run here, since stock might never run it, and it could fail.
 * The keys of a hashed SubPlan, or the value of an InitPlan, are read once the
 * Keys node's qual has computed them, and anew after each rescan.
 */
#include "postgres.h"

#include "executor/executor.h"
#include "miscadmin.h"
#include "nodes/nodeFuncs.h"
#include "utils/array.h"
#include "utils/datum.h"
#include "utils/lsyscache.h"
#include "utils/memutils.h"

#include "common/compat.h"
#include "keyscan/exec/source.h"
#include "runtime/hash_key.h"

SjKeyList *
sj_new_key_list(TupleDesc fields)
{
	SjKeyList *keys = palloc0(sizeof(SjKeyList));

	keys->fields = fields;
	keys->capacity = 16;
	keys->values =
		palloc(keys->capacity * Max(fields->natts, 1) * sizeof(Datum));
	return keys;
}

/*
 * Returns false once memory is full, or if the key is toasted: an index would
 * fetch it again for each comparison.  A key with a NULL matches nothing.
 */
bool
sj_append_key(SjKeyList *keys, const Datum *values, const bool *nulls)
{
	int width = keys->fields->natts;
	Datum *key;

	CHECK_FOR_INTERRUPTS();
	for (int i = 0; i < width; i++)
		if (nulls[i])
			return true;

	if (keys->count == keys->capacity)
	{
		keys->capacity *= 2;
		keys->values =
			repalloc_huge(keys->values, keys->capacity * width * sizeof(Datum));
	}

	key = sj_nth_key(keys, keys->count++);
	for (int i = 0; i < width; i++)
	{
		Form_pg_attribute field = TupleDescAttr(keys->fields, i);

		if (field->attlen == -1 && sj_is_toasted(values[i]))
			return false;
		key[i] = datumCopy(values[i], field->attbyval, field->attlen);
		keys->bytes += sizeof(Datum);
		if (!field->attbyval)
			keys->bytes += GetMemoryChunkSpace(DatumGetPointer(key[i]));
	}
	return keys->bytes <= get_hash_memory_limit();
}

/* ---- Values and arrays ---- */

/* The value lasts as long as the current memory context. */
SjKeyOutcome
sj_compute_value(PlanState *node, const SjValues *values, ExprState *expr,
				 NullableDatum *value)
{
	if (!sj_values_are_known(values, expr->expr))
		return SJ_KEYS_NOT_YET;

	value->value = ExecEvalExpr(expr, node->ps_ExprContext, &value->isnull);
	if (!value->isnull)
	{
		int16 length;
		bool by_value;

		get_typlenbyval(exprType((Node *) expr->expr), &length, &by_value);
		value->value = datumCopy(value->value, by_value, length);
	}
	return SJ_KEYS_OK;
}

static SjKeyOutcome
read_array(NullableDatum value, Oid type, double max_keys, SjKeyList **keys)
{
	TupleDesc fields = CreateTemplateTupleDesc(1);
	ArrayType *array;
	ArrayIterator iterator;
	Datum element;
	bool isnull;

	TupleDescInitEntry(fields, 1, NULL, get_base_element_type(type), -1, 0);
	*keys = sj_new_key_list(fields);
	if (value.isnull)
		return SJ_KEYS_OK;

	array = DatumGetArrayTypeP(value.value);
	if (ArrayGetNItems(ARR_NDIM(array), ARR_DIMS(array)) > max_keys)
		return SJ_KEYS_TOO_MANY;

	iterator = array_create_iterator(array, 0, NULL);
	while (array_iterate(iterator, &element, &isnull))
		if (!sj_append_key(*keys, &element, &isnull))
			return SJ_KEYS_NEVER;
	return SJ_KEYS_OK;
}

/* ---- Core's hash table ---- */

/*
 * The state of a SubPlan whose hash table is built and up to date, or NULL.  If
 * the node has the SubPlan twice, the two tables may be of different ages.
 */
static SubPlanState *
built_subplan(PlanState *node, int id)
{
	SubPlanState *found = NULL;
	ListCell *lc;

	foreach (lc, node->subPlan)
	{
		SubPlanState *subplan = lfirst(lc);

		if (subplan->subplan->plan_id != id)
			continue;
		if (found != NULL || subplan->hashtable == NULL ||
			subplan->planstate->chgParam != NULL)
			return NULL;
		found = subplan;
	}
	return found;
}

static SjKeyOutcome
read_hash_table(SubPlanState *subplan, double max_keys, SjKeyList **keys)
{
	TupleHashIterator iterator;
	TupleHashEntry entry;
	TupleTableSlot *slot;

	if (subplan == NULL)
		return SJ_KEYS_NOT_YET;
	if (subplan->hashtable->hashtab->members > max_keys)
		return SJ_KEYS_TOO_MANY;

	*keys = sj_new_key_list(subplan->descRight);
	slot = MakeSingleTupleTableSlot(subplan->descRight, &TTSOpsMinimalTuple);
	InitTupleHashIterator(subplan->hashtable, &iterator);
	while ((entry = ScanTupleHashTable(subplan->hashtable, &iterator)) != NULL)
	{
		ExecStoreMinimalTuple(entry->firstTuple, slot, false);
		slot_getallattrs(slot);
		if (!sj_append_key(*keys, slot->tts_values, slot->tts_isnull))
			break;
	}
	ExecDropSingleTupleTableSlot(slot);
	return entry == NULL ? SJ_KEYS_OK : SJ_KEYS_NEVER;
}

/*
 * Keys are read only if they are no more than max_keys, and last as long as the
 * current memory context.  The expression is the source's, if it has one.
 */
SjKeyOutcome
sj_read_keys(PlanState *node, const SjValues *values, const SjKeySource *source,
			 ExprState *expr, double max_keys, SjKeyList **keys)
{
	NullableDatum value;
	SjKeyOutcome outcome;

	if (source->kind == SJ_KEYS_HASHED)
		return read_hash_table(built_subplan(node, source->plan_id), max_keys,
							   keys);

	/* No key for a false condition; one without fields for plain terms. */
	*keys = sj_new_key_list(CreateTemplateTupleDesc(0));
	if (source->kind == SJ_KEYS_NONE)
	{
		(*keys)->count = 1;
		return SJ_KEYS_OK;
	}

	outcome = sj_compute_value(node, values, expr, &value);
	if (outcome != SJ_KEYS_OK)
		return outcome;
	if (source->kind == SJ_KEYS_ARRAY)
		return read_array(value, exprType((Node *) source->expr), max_keys,
						  keys);
	return value.isnull || !DatumGetBool(value.value) ? SJ_KEYS_OK
													  : SJ_KEYS_NEVER;
}
