/*
 * hash_key.h
 *		What the planner tells the executor about one column of a hash key.
 */
#ifndef SJ_NODES_HASH_KEY_H
#define SJ_NODES_HASH_KEY_H

#include "catalog/pg_type.h"
#include "nodes/primnodes.h"
#include "utils/fmgroids.h"
#include "utils/lsyscache.h"

typedef enum SjSideId
{
	SJ_LEFT,
	SJ_RIGHT,
	SJ_NUM_SIDES
} SjSideId;

/* What a NULL in a key column matches. */
typedef enum SjNullPolicy
{
	SJ_NULL_MATCHES_NOTHING, /* a = b */
	SJ_NULL_MATCHES_NULL,	 /* a IS NOT DISTINCT FROM b */
	SJ_NULL_MATCHES_ALL		 /* (a = b) IS NOT FALSE, as in NOT IN */
} SjNullPolicy;

/* Equalities that are known to compare bits get inline code. */
typedef enum SjKeyKind
{
	SJ_KIND_INTEGER, /* of any width; also dates and the like */
	SJ_KIND_BYTES,	 /* bytea, and text under a deterministic collation */
	SJ_KIND_UUID,
	SJ_KIND_OTHER
} SjKeyKind;

static inline SjSideId
sj_other_side(SjSideId side)
{
	return side == SJ_LEFT ? SJ_RIGHT : SJ_LEFT;
}

static inline bool
sj_is_integer_type(Oid type)
{
	return type == INT2OID || type == INT4OID || type == INT8OID;
}

/* The user column that an expression just relabels, or NULL. */
static inline Var *
sj_plain_var(Node *expr)
{
	while (IsA(expr, RelabelType))
		expr = (Node *) ((RelabelType *) expr)->arg;
	return IsA(expr, Var) && ((Var *) expr)->varattno > 0 ? (Var *) expr : NULL;
}

static inline SjKeyKind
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

#endif /* SJ_NODES_HASH_KEY_H */
