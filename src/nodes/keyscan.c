/*
 * keyscan.c
 *		What the Keys node carries, as lists of nodes.
 */
#include "postgres.h"

#include "nodes/keyscan.h"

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
	return list_make4(list_make2_int(arm->source.kind, arm->source.plan_id),
					  arm->source.expr, list_make1_oid(arm->index), terms);
}

static SjKeyArm *
decode_arm(List *fields)
{
	SjKeyArm *arm = palloc0(sizeof(SjKeyArm));
	ListCell *lc;

	arm->source.kind = linitial_int((List *) linitial(fields));
	arm->source.plan_id = lsecond_int((List *) linitial(fields));
	arm->source.expr = lsecond(fields);
	arm->index = linitial_oid((List *) lthird(fields));
	foreach (lc, (List *) lfourth(fields))
		arm->terms = lappend(arm->terms, decode_term(lfirst(lc)));
	return arm;
}

List *
sj_encode_keys(const SjKeysSpec *spec)
{
	List *routes = NIL;
	ListCell *route;
	ListCell *arm;

	foreach (route, spec->routes)
	{
		List *arms = NIL;

		foreach (arm, (List *) lfirst(route))
			arms = lappend(arms, encode_arm(lfirst(arm)));
		routes = lappend(routes, arms);
	}
	return list_make4(list_make4_int(spec->forced, spec->reads_all,
									 spec->may_resume, spec->hides_rows),
					  list_make2_int(spec->table_rows, spec->row_work),
					  spec->order, routes);
}

SjKeysSpec
sj_decode_keys(List *fields)
{
	List *flags = linitial(fields);
	List *numbers = lsecond(fields);
	SjKeysSpec spec = {.forced = linitial_int(flags),
					   .reads_all = lsecond_int(flags),
					   .may_resume = lthird_int(flags),
					   .hides_rows = lfourth_int(flags),
					   .table_rows = linitial_int(numbers),
					   .row_work = lsecond_int(numbers),
					   .order = lthird(fields)};
	ListCell *route;
	ListCell *arm;

	foreach (route, (List *) lfourth(fields))
	{
		List *arms = NIL;

		foreach (arm, (List *) lfirst(route))
			arms = lappend(arms, decode_arm(lfirst(arm)));
		spec.routes = lappend(spec.routes, arms);
	}
	return spec;
}
