/*
 * type_parts.c
 *		The types that a value is made of.
 *
 * An array, a row or a range is compared and hashed by its parts, each by its
 * own type's default operator class.
 */
#include "postgres.h"

#include "catalog/pg_type.h"
#include "miscadmin.h"
#include "utils/lsyscache.h"
#include "utils/typcache.h"

#include "analyze/type_parts.h"

static List *add_type(List *parts, Oid type, Oid collation);

static List *
add_fields(List *parts, Oid type)
{
	TupleDesc row = lookup_rowtype_tupdesc_copy(type, -1);

	for (int i = 0; i < row->natts; i++)
	{
		Form_pg_attribute field = TupleDescAttr(row, i);

		if (!field->attisdropped)
			parts = add_type(parts, field->atttypid, field->attcollation);
	}
	return parts;
}

/* Nested row types can have exponentially many fields, so skip repeats. */
static List *
add_type(List *parts, Oid type, Oid collation)
{
	SjTypePart *part;
	ListCell *lc;

	check_stack_depth();
	CHECK_FOR_INTERRUPTS();
	type = getBaseType(type);
	foreach (lc, parts)
	{
		part = lfirst(lc);
		if (part->type == type && part->collation == collation)
			return parts;
	}

	part = palloc(sizeof(SjTypePart));
	*part =
		(SjTypePart){type, collation, get_typtype(type), type_is_array(type)};
	parts = lappend(parts, part);
	if (part->is_array)
		return add_type(parts, get_element_type(type), collation);
	if (part->typtype == TYPTYPE_MULTIRANGE)
		return add_type(parts, get_multirange_range(type), InvalidOid);
	if (part->typtype == TYPTYPE_RANGE)
		return add_type(parts, get_range_subtype(type),
						get_range_collation(type));
	return part->typtype == TYPTYPE_COMPOSITE ? add_fields(parts, type) : parts;
}

/* An SjTypePart for the type itself, and then one for each type within it. */
List *
sj_type_parts(Oid type, Oid collation)
{
	return add_type(NIL, type, collation);
}
