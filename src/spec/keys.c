/*
 * keys.c
 *		What the Keys and Shard Keys nodes carry, as lists of nodes.
 */
#include "postgres.h"

#include "spec/keys.h"

static List *
encode_source(const SjKeySource *source)
{
	return list_make2(
		list_make3_int(source->kind, source->id, source->may_fail),
		source->node);
}

static SjKeySource
decode_source(List *fields)
{
	List *numbers = linitial(fields);

	return (SjKeySource){.kind = linitial_int(numbers),
						 .id = lsecond_int(numbers),
						 .may_fail = lthird_int(numbers),
						 .node = lsecond(fields)};
}

static List *
encode_term(const SjKeyTerm *term)
{
	return list_make3(
		list_make3_int(term->column, term->field, term->index_column),
		list_make2_oid(term->opno, term->collation), term->value);
}

static SjKeyTerm *
decode_term(List *fields)
{
	SjKeyTerm *term = palloc(sizeof(SjKeyTerm));
	List *numbers = linitial(fields);
	List *oids = lsecond(fields);

	*term = (SjKeyTerm){.column = (AttrNumber) linitial_int(numbers),
						.field = lsecond_int(numbers),
						.index_column = lthird_int(numbers),
						.opno = linitial_oid(oids),
						.collation = lsecond_oid(oids),
						.value = lthird(fields)};
	return term;
}

static List *
encode_arm(const SjKeyArm *arm)
{
	List *terms = NIL;
	ListCell *lc;

	foreach (lc, arm->terms)
		terms = lappend(terms, encode_term(lfirst(lc)));
	return list_make3(encode_source(&arm->source), list_make1_oid(arm->index),
					  terms);
}

static SjKeyArm *
decode_arm(List *fields)
{
	SjKeyArm *arm = palloc0(sizeof(SjKeyArm));
	ListCell *lc;

	arm->source = decode_source(linitial(fields));
	arm->index = linitial_oid((List *) lsecond(fields));
	foreach (lc, (List *) lthird(fields))
		arm->terms = lappend(arm->terms, decode_term(lfirst(lc)));
	return arm;
}

static List *
encode_route(const SjKeyRoute *route)
{
	List *arms = NIL;
	ListCell *lc;

	foreach (lc, route->arms)
		arms = lappend(arms, encode_arm(lfirst(lc)));
	return list_make2(list_make2_int(route->proved, route->is_whole_filter),
					  arms);
}

static SjKeyRoute *
decode_route(List *fields)
{
	SjKeyRoute *route = palloc0(sizeof(SjKeyRoute));
	ListCell *lc;

	route->proved = linitial_int((List *) linitial(fields));
	route->is_whole_filter = lsecond_int((List *) linitial(fields));
	foreach (lc, (List *) lsecond(fields))
		route->arms = lappend(route->arms, decode_arm(lfirst(lc)));
	return route;
}

List *
sj_encode_keys(const SjKeysSpec *spec)
{
	List *routes = NIL;
	ListCell *lc;

	foreach (lc, spec->routes)
		routes = lappend(routes, encode_route(lfirst(lc)));
	return list_make3(list_make4_int(spec->forced, spec->reads_all,
									 spec->table_rows, spec->row_work),
					  spec->order, routes);
}

SjKeysSpec
sj_decode_keys(List *fields)
{
	List *numbers = linitial(fields);
	SjKeysSpec spec = {.forced = linitial_int(numbers),
					   .reads_all = lsecond_int(numbers),
					   .table_rows = lthird_int(numbers),
					   .row_work = lfourth_int(numbers),
					   .order = lsecond(fields)};
	ListCell *lc;

	foreach (lc, (List *) lthird(fields))
		spec.routes = lappend(spec.routes, decode_route(lfirst(lc)));
	return spec;
}

List *
sj_encode_shard(const SjShardSpec *spec)
{
	return list_make2(
		list_make3_int(spec->forced, spec->has_range, spec->shard_rows),
		encode_source(&spec->source));
}

SjShardSpec
sj_decode_shard(List *fields)
{
	List *numbers = linitial(fields);

	return (SjShardSpec){.forced = linitial_int(numbers),
						 .has_range = lsecond_int(numbers),
						 .shard_rows = lthird_int(numbers),
						 .source = decode_source(lsecond(fields))};
}
