/*
 * type_parts.h
 *		The types that a value is made of.
 */
#ifndef SJ_ANALYZE_TYPE_PARTS_H
#define SJ_ANALYZE_TYPE_PARTS_H

#include "nodes/pg_list.h"

typedef struct SjTypePart
{
	Oid type; /* never a domain */
	Oid collation;
	char typtype; /* as in pg_type */
	bool is_array;
} SjTypePart;

extern List *sj_type_parts(Oid type, Oid collation);

#endif /* SJ_ANALYZE_TYPE_PARTS_H */
