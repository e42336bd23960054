/*
 * lookup.c
 *		What the Lookup and Result Cache nodes carry, as a list of nodes.
 *
 * A plan is copied, and is written out for parallel workers.
 */
#include "postgres.h"

#include "nodes/lookup.h"

typedef enum LookupField
{
	LOOKUP_COMMON,
	LOOKUP_NUMBERS,
	LOOKUP_KEYS,
	LOOKUP_COLUMNS,
	LOOKUP_FILTER,
	LOOKUP_RESIDUAL,
	LOOKUP_WITNESS,
	LOOKUP_INPUT_PARAMS,
	NUM_LOOKUP_FIELDS
} LookupField;

typedef enum LookupNumber
{
	LOOKUP_KIND,
	LOOKUP_EXPECTED_RUNS,
	LOOKUP_TABLE_ROWS,
	LOOKUP_MEMORY_SHARE,
	LOOKUP_KEY_IS_LIST,
	LOOKUP_COPIES_MATTER,
	LOOKUP_OUTPUT_IS_UNUSED,
	LOOKUP_RESIDUAL_IS_SCANS,
	LOOKUP_WITNESS_ORDER,
	LOOKUP_WITNESS_COLLATION,
	LOOKUP_HANDED_PARAM,
	LOOKUP_SIEVED_KEY,
	NUM_LOOKUP_NUMBERS
} LookupNumber;

/* NULL unless the row's value is an ordinary column. */
Var *
sj_lookup_key_column(const SjLookupKey *key)
{
	Expr *value = key->row_value;

	while (IsA(value, RelabelType))
		value = ((RelabelType *) value)->arg;
	return IsA(value, Var) && ((Var *) value)->varattno > 0 ? (Var *) value
															: NULL;
}

/* A nested loop's key, as the scan on its outer side sees it. */
SjLookupKey
sj_reverse_loop_key(const SjLookupKey *key, const Plan *outer)
{
	SjLookupKey reversed = *key;
	const Var *column;

	reversed.row_value = key->outer_value;
	reversed.outer_value = key->row_value;
	reversed.row_side = sj_other_side(key->row_side);
	column = sj_lookup_key_column(&reversed);
	if (column != NULL)
		reversed.row_value =
			list_nth_node(TargetEntry, outer->targetlist, column->varattno - 1)
				->expr;
	return reversed;
}

static List *
encode_common(const SjWrapperSpec *spec)
{
	return list_make3_int(spec->lifetime, spec->forced, spec->near_hidden_rows);
}

static SjWrapperSpec
decode_common(List *numbers)
{
	return (SjWrapperSpec){.lifetime = linitial_int(numbers),
						   .forced = lsecond_int(numbers),
						   .near_hidden_rows = lthird_int(numbers)};
}

static List *
encode_key(const SjLookupKey *key)
{
	return list_make4(
		key->row_value, key->outer_value,
		list_make2_oid(key->opno, key->collation),
		list_make3_int(key->row_side, key->nulls, key->tentative));
}

static SjLookupKey *
decode_key(List *fields)
{
	SjLookupKey *key = palloc(sizeof(SjLookupKey));
	List *oids = lthird(fields);
	List *numbers = lfourth(fields);

	*key = (SjLookupKey){.row_value = linitial(fields),
						 .outer_value = lsecond(fields),
						 .opno = linitial_oid(oids),
						 .collation = lsecond_oid(oids),
						 .row_side = linitial_int(numbers),
						 .nulls = lsecond_int(numbers),
						 .tentative = lthird_int(numbers)};
	return key;
}

List *
sj_encode_lookup(const SjLookupSpec *spec)
{
	const int numbers[NUM_LOOKUP_NUMBERS] = {
		[LOOKUP_KIND] = spec->kind,
		[LOOKUP_EXPECTED_RUNS] = spec->expected_runs,
		[LOOKUP_TABLE_ROWS] = spec->table_rows,
		[LOOKUP_MEMORY_SHARE] = spec->memory_share,
		[LOOKUP_KEY_IS_LIST] = spec->key_is_list,
		[LOOKUP_COPIES_MATTER] = spec->copies_matter,
		[LOOKUP_OUTPUT_IS_UNUSED] = spec->output_is_unused,
		[LOOKUP_RESIDUAL_IS_SCANS] = spec->residual_is_scans,
		[LOOKUP_WITNESS_ORDER] = (int) spec->witness_order,
		[LOOKUP_WITNESS_COLLATION] = (int) spec->witness_collation,
		[LOOKUP_HANDED_PARAM] = spec->handed_param,
		[LOOKUP_SIEVED_KEY] = spec->sieved_key};
	List *fields[NUM_LOOKUP_FIELDS] = {
		[LOOKUP_COMMON] = encode_common(&spec->common),
		[LOOKUP_COLUMNS] = spec->columns,
		[LOOKUP_FILTER] = spec->filter,
		[LOOKUP_RESIDUAL] = spec->residual,
		[LOOKUP_WITNESS] = list_make1(spec->witness)};
	List *result = NIL;
	ListCell *lc;

	for (int i = 0; i < NUM_LOOKUP_NUMBERS; i++)
		fields[LOOKUP_NUMBERS] =
			lappend_int(fields[LOOKUP_NUMBERS], numbers[i]);
	foreach (lc, spec->keys)
		fields[LOOKUP_KEYS] =
			lappend(fields[LOOKUP_KEYS], encode_key(lfirst(lc)));
	for (int id = -1; (id = bms_next_member(spec->input_params, id)) >= 0;)
		fields[LOOKUP_INPUT_PARAMS] =
			lappend_int(fields[LOOKUP_INPUT_PARAMS], id);

	for (int i = 0; i < NUM_LOOKUP_FIELDS; i++)
		result = lappend(result, fields[i]);
	return result;
}

SjLookupSpec
sj_decode_lookup(List *fields)
{
	List *numbers = list_nth(fields, LOOKUP_NUMBERS);
	SjLookupSpec spec = {
		.kind = list_nth_int(numbers, LOOKUP_KIND),
		.common = decode_common(list_nth(fields, LOOKUP_COMMON)),
		.expected_runs = list_nth_int(numbers, LOOKUP_EXPECTED_RUNS),
		.table_rows = list_nth_int(numbers, LOOKUP_TABLE_ROWS),
		.memory_share = list_nth_int(numbers, LOOKUP_MEMORY_SHARE),
		.key_is_list = list_nth_int(numbers, LOOKUP_KEY_IS_LIST),
		.copies_matter = list_nth_int(numbers, LOOKUP_COPIES_MATTER),
		.output_is_unused = list_nth_int(numbers, LOOKUP_OUTPUT_IS_UNUSED),
		.residual_is_scans = list_nth_int(numbers, LOOKUP_RESIDUAL_IS_SCANS),
		.witness_order = list_nth_int(numbers, LOOKUP_WITNESS_ORDER),
		.witness_collation = list_nth_int(numbers, LOOKUP_WITNESS_COLLATION),
		.handed_param = list_nth_int(numbers, LOOKUP_HANDED_PARAM),
		.sieved_key = list_nth_int(numbers, LOOKUP_SIEVED_KEY),
		.columns = list_nth(fields, LOOKUP_COLUMNS),
		.filter = list_nth(fields, LOOKUP_FILTER),
		.residual = list_nth(fields, LOOKUP_RESIDUAL),
		.witness = linitial(list_nth(fields, LOOKUP_WITNESS))};
	ListCell *lc;

	Assert(list_length(fields) == NUM_LOOKUP_FIELDS);
	foreach (lc, (List *) list_nth(fields, LOOKUP_KEYS))
		spec.keys = lappend(spec.keys, decode_key(lfirst(lc)));
	foreach (lc, (List *) list_nth(fields, LOOKUP_INPUT_PARAMS))
		spec.input_params = bms_add_member(spec.input_params, lfirst_int(lc));
	return spec;
}

List *
sj_encode_cache(const SjCacheSpec *spec)
{
	return list_make3(spec->params,
					  list_make2_int(spec->reader, spec->may_spill),
					  encode_common(&spec->common));
}

SjCacheSpec
sj_decode_cache(List *fields)
{
	List *numbers = lsecond(fields);

	return (SjCacheSpec){.common = decode_common(lthird(fields)),
						 .params = linitial(fields),
						 .reader = linitial_int(numbers),
						 .may_spill = lsecond_int(numbers)};
}
