/*
 * lookup.c
 *		The specs of the Lookup and Result Cache nodes, to and from
 *		custom_private.
 */
#include "postgres.h"

#include "nodes/codec.h"
#include "nodes/lookup.h"

static void
code_common(SjCodec *codec, SjKeeperSpec *common)
{
	SJ_CODE_INT(codec, common->lifetime);
	SJ_CODE_INT(codec, common->forced);
	SJ_CODE_INT(codec, common->near_hidden_rows);
}

static void
code_key(SjCodec *codec, void *spec)
{
	SjLookupKey *key = spec;

	SJ_CODE_NODE(codec, key->row_value);
	SJ_CODE_NODE(codec, key->outer_value);
	SJ_CODE_INT(codec, key->opno);
	SJ_CODE_INT(codec, key->collation);
	SJ_CODE_INT(codec, key->row_side);
	SJ_CODE_INT(codec, key->nulls);
	SJ_CODE_INT(codec, key->needs_precheck);
}

static void
code_table(SjCodec *codec, void *spec)
{
	SjLookupTable *table = spec;

	SJ_CODE_INT(codec, table->scanrelid);
	SJ_CODE_NODE(codec, table->columns);
	SJ_CODE_INT(codec, table->index);
	SJ_CODE_INT(codec, table->rows);
	SJ_CODE_INT(codec, table->pages);
}

static void
code_table_set(SjCodec *codec, SjTableSet *set)
{
	SJ_CODE_STRUCTS(codec, set->tables, SjLookupTable, code_table);
	SJ_CODE_NODE(codec, set->columns);
	SJ_CODE_NODE(codec, set->output);
	SJ_CODE_INT(codec, set->rows);
	SJ_CODE_INT(codec, set->pages);
	SJ_CODE_INT(codec, set->has_index_scan);
	SJ_CODE_INT(codec, set->is_pruned);
}

static void
code_lookup(SjCodec *codec, void *spec)
{
	SjLookupSpec *lookup = spec;

	code_common(codec, &lookup->common);
	SJ_CODE_INT(codec, lookup->kind);
	SJ_CODE_INT(codec, lookup->expected_runs);
	SJ_CODE_INT(codec, lookup->memory_share);
	SJ_CODE_STRUCTS(codec, lookup->keys, SjLookupKey, code_key);
	SJ_CODE_NODE(codec, lookup->columns);
	SJ_CODE_INT(codec, lookup->key_is_list);
	SJ_CODE_INT(codec, lookup->copies_matter);
	SJ_CODE_INT(codec, lookup->output_is_unused);
	SJ_CODE_NODE(codec, lookup->build_qual);
	SJ_CODE_NODE(codec, lookup->probe_qual);
	SJ_CODE_INT(codec, lookup->probes_with_whole_qual);
	SJ_CODE_INT(codec, lookup->keeps_hidden_rows);
	SJ_CODE_NODE(codec, lookup->witness);
	SJ_CODE_INT(codec, lookup->witness_order);
	SJ_CODE_INT(codec, lookup->witness_collation);
	SJ_CODE_NODE(codec, lookup->payload);
	SJ_CODE_INT(codec, lookup->witness_output);
	SJ_CODE_INT(codec, lookup->picks_nulls);
	code_table_set(codec, &lookup->tables);
	SJ_CODE_INT(codec, lookup->order);
	SJ_CODE_INT(codec, lookup->index.opno);
	SJ_CODE_NODE(codec, lookup->index.qual);
	SJ_CODE_INT(codec, lookup->excludes_nulls);
	SJ_CODE_INT(codec, lookup->was_hashed);
	SJ_CODE_BITMAPSET(codec, lookup->input_params);
	SJ_CODE_INT(codec, lookup->handed_param);
	SJ_CODE_INT(codec, lookup->filter_key);
	sj_code_filter(codec, &lookup->outer_route);
	SJ_CODE_INT(codec, lookup->caller_relid);
	SJ_CODE_NODE(codec, lookup->caller_qual);
}

List *
sj_encode_lookup(SjLookupSpec *spec)
{
	return sj_encode(spec, code_lookup);
}

SjLookupSpec
sj_decode_lookup(const CustomScan *plan)
{
	SjLookupSpec spec = {0};

	sj_decode(plan->custom_private, &spec, code_lookup);
	return spec;
}

static void
code_cache(SjCodec *codec, void *spec)
{
	SjCacheSpec *cache = spec;

	code_common(codec, &cache->common);
	SJ_CODE_NODE(codec, cache->params);
	SJ_CODE_INT(codec, cache->reader);
}

List *
sj_encode_cache(SjCacheSpec *spec)
{
	return sj_encode(spec, code_cache);
}

SjCacheSpec
sj_decode_cache(const CustomScan *plan)
{
	SjCacheSpec spec = {0};

	sj_decode(plan->custom_private, &spec, code_cache);
	return spec;
}
