/*
 * equality.c
 *		May a hash or an ordering stand in for an operator?
 *
 * A hash table, a key filter and a witness call an operator family's functions
 * where stock may call only the operator, and on values that stock may never
 * compare.  So those functions must agree with the operator under its
 * collation, and be unable to fail.  That is known of the server's own and of
 * citext's.  Of any other, only LEAKPROOF says so.
 */
#include "postgres.h"

#include "access/nbtree.h"
#include "access/transam.h"
#include "catalog/pg_opfamily.h"
#include "catalog/pg_proc.h"
#include "catalog/pg_type.h"
#include "nodes/nodeFuncs.h"
#include "utils/lsyscache.h"
#include "utils/typcache.h"

#include "analyze/equality.h"
#include "analyze/functions.h"
#include "analyze/type_parts.h"
#include "common/context.h"

/* The planner asks the same for each pair of relations and each partition. */
#define MAX_KEPT_ANSWERS 32

typedef struct KnownStandIn
{
	Oid question[5];
	SjTrust trust;
} KnownStandIn;

typedef struct StandIn
{
	Oid opno;
	Oid collation;
	Oid types[2];	 /* of the operands */
	Oid declared[2]; /* by the operator */
	Oid family;
} StandIn;

static SjTrust
least(SjTrust a, SjTrust b)
{
	return Min(a, b);
}

static bool
is_built_in(Oid object)
{
	return object < FirstNormalObjectId;
}

/*
 * A cached plan can be run by any role.  The server marks none of its hash
 * functions leakproof, but they look at no more than their operator does.
 */
static SjTrust
trust_function(const StandIn *question, Oid function)
{
	if (!OidIsValid(function) || !sj_anyone_may_execute(function) ||
		func_volatile(function) != PROVOLATILE_IMMUTABLE)
		return SJ_TRUST_NEVER;
	if (get_func_leakproof(function))
		return SJ_TRUST_HIDDEN_ROWS;
	if (!is_built_in(function) || !is_built_in(question->opno) ||
		!is_built_in(question->family))
		return sj_belongs_to_citext(function) ? SJ_TRUST_VISIBLE_ROWS
											  : SJ_TRUST_NEVER;
	return get_func_leakproof(get_opcode(question->opno)) ||
				   question->declared[0] == ANYENUMOID
			   ? SJ_TRUST_HIDDEN_ROWS
			   : SJ_TRUST_VISIBLE_ROWS;
}

/* A hash table also compares the keys of one side with each other. */
static SjTrust
trust_hash_functions(const StandIn *question)
{
	SjTrust trust = SJ_TRUST_HIDDEN_ROWS;
	Oid hashes[2];
	Oid within[2];

	if (!op_hashjoinable(question->opno, question->types[0]))
		return SJ_TRUST_NEVER;

	/* What the family lacks is InvalidOid, which is never trusted. */
	get_op_hash_functions(question->opno, &hashes[0], &hashes[1]);
	get_compatible_hash_operators(question->opno, &within[0], &within[1]);

	for (int i = 0; i < 2; i++)
	{
		trust = least(trust, trust_function(question, hashes[i]));
		trust = least(trust, trust_function(question, get_opcode(within[i])));
	}
	return trust;
}

/* Whichever of the family's functions may compare two of these values. */
static SjTrust
trust_comparators(const StandIn *question)
{
	SjTrust trust = SJ_TRUST_HIDDEN_ROWS;

	for (int i = 0; i < 4; i++)
	{
		Oid first = question->declared[i / 2];
		Oid second = question->declared[i % 2];
		Oid comparator =
			get_opfamily_proc(question->family, first, second, BTORDER_PROC);

		if (first == second || OidIsValid(comparator))
			trust = least(trust, trust_function(question, comparator));
	}
	return trust;
}

/*
 * Only these follow a nondeterministic collation in all that they do.  The hash
 * of a name ignores it, and so does the equality of citext.
 */
static bool
obeys_any_collation(Oid type)
{
	return type == TEXTOID || type == VARCHAROID || type == BPCHAROID;
}

/* Do the operator and its family's functions agree under the collation? */
static bool
suits_collation(const StandIn *question)
{
	Oid type = question->declared[0];

	if (!OidIsValid(question->collation))
		return !type_is_collatable(question->types[0]) &&
			   !type_is_collatable(question->types[1]);
	if (get_collation_isdeterministic(question->collation))
		return true;

	return is_built_in(question->opno) && type == question->declared[1] &&
		   obeys_any_collation(type) &&
		   (question->family == SJ_BY_HASH ||
			question->family == TEXT_BTREE_FAM_OID ||
			question->family == BPCHAR_BTREE_FAM_OID);
}

/* Is it the server's operator for any array, row, range or enum? */
static bool
compares_parts(const StandIn *question)
{
	return is_built_in(question->opno) &&
		   get_typtype(question->declared[0]) == TYPTYPE_PSEUDO;
}

/* The operator and its family's functions, whatever the operands contain. */
static SjTrust
trust_operator(StandIn *question)
{
	if (!OidIsValid(question->opno) || !op_strict(question->opno))
		return SJ_TRUST_NEVER;

	op_input_types(question->opno, &question->declared[0],
				   &question->declared[1]);
	for (int i = 0; i < 2; i++)
		question->types[i] = OidIsValid(question->types[i])
								 ? getBaseType(question->types[i])
								 : question->declared[i];

	/* A cast can make an oidvector that its functions reject. */
	if (question->declared[0] == OIDVECTOROID ||
		(!compares_parts(question) && !suits_collation(question)))
		return SJ_TRUST_NEVER;
	return least(trust_function(question, get_opcode(question->opno)),
				 question->family == SJ_BY_HASH ? trust_hash_functions(question)
												: trust_comparators(question));
}

/* A part of a value is compared by its type's default operator class. */
static SjTrust
trust_part(const SjTypePart *part, bool by_hash)
{
	TypeCacheEntry *entry = lookup_type_cache(
		part->type, TYPECACHE_EQ_OPR | TYPECACHE_BTREE_OPFAMILY);

	if (!by_hash && !OidIsValid(entry->btree_opf))
		return SJ_TRUST_NEVER;
	return trust_operator(
		&(StandIn){.opno = entry->eq_opr,
				   .collation = part->collation,
				   .types = {part->type, part->type},
				   .family = by_hash ? SJ_BY_HASH : entry->btree_opf});
}

/* A range may order its bounds by another class than it hashes them by. */
static bool
orders_bounds_by_default(Oid type)
{
	TypeCacheEntry *range = lookup_type_cache(type, TYPECACHE_RANGE_INFO);
	Oid bound = getBaseType(range->rngelemtype->type_id);

	return range->rng_cmp_proc_finfo.fn_oid ==
		   lookup_type_cache(bound, TYPECACHE_CMP_PROC)->cmp_proc;
}

static SjTrust
answer(StandIn question)
{
	SjTrust trust = trust_operator(&question);
	bool by_hash = question.family == SJ_BY_HASH;
	bool by_order = !by_hash;
	List *parts;
	ListCell *lc;

	if (trust == SJ_TRUST_NEVER || !compares_parts(&question))
		return trust;
	if (question.types[0] != question.types[1])
		return SJ_TRUST_NEVER;

	parts = sj_type_parts(question.types[0], question.collation);
	foreach (lc, parts)
	{
		const SjTypePart *part = lfirst(lc);

		/* An anonymous record shows its fields' types only at run time. */
		if (part->typtype == TYPTYPE_PSEUDO ||
			(part->typtype == TYPTYPE_RANGE &&
			 !orders_bounds_by_default(part->type)))
			return SJ_TRUST_NEVER;

		/* Even the equality of ranges orders their bounds. */
		by_order |= part->typtype == TYPTYPE_RANGE;
	}
	for_each_from (lc, parts, 1)
	{
		if (by_hash)
			trust = least(trust, trust_part(lfirst(lc), true));
		if (by_order)
			trust = least(trust, trust_part(lfirst(lc), false));
	}
	return trust;
}

/*
 * On which rows may values be hashed, or ordered by a btree family, in place of
 * comparing them with an operator?  The types are those of its operands.  An
 * array, a row or a range needs them; otherwise they may be InvalidOid.
 * The caller finds out what the operator means in that family.
 */
SjTrust
sj_trust_stand_in(Oid opno, Oid collation, Oid first_type, Oid second_type,
				  Oid family)
{
	KnownStandIn fresh = {{opno, collation, first_type, second_type, family}};
	ListCell *lc;

	foreach (lc, sj_context->stand_ins)
	{
		const KnownStandIn *kept = lfirst(lc);

		if (memcmp(kept->question, fresh.question, sizeof(fresh.question)) == 0)
			return kept->trust;
	}

	fresh.trust = answer((StandIn){.opno = opno,
								   .collation = collation,
								   .types = {first_type, second_type},
								   .family = family});
	if (list_length(sj_context->stand_ins) < MAX_KEPT_ANSWERS)
	{
		MemoryContext outer = MemoryContextSwitchTo(sj_context->memory);

		sj_context->stand_ins = lappend(
			sj_context->stand_ins,
			memcpy(palloc(sizeof(KnownStandIn)), &fresh, sizeof(KnownStandIn)));
		MemoryContextSwitchTo(outer);
	}
	return fresh.trust;
}

/* May an equality be run by a hash table, be that ours or the server's? */
bool
sj_may_hash(const OpExpr *op)
{
	return list_length(op->args) == 2 &&
		   sj_trust_stand_in(
			   op->opno, op->inputcollid, exprType(linitial(op->args)),
			   exprType(lsecond(op->args)), SJ_BY_HASH) != SJ_TRUST_NEVER;
}

/* Could one collation call strings equal that the other tells apart? */
bool
sj_collation_merges_more(Oid collation, Oid other)
{
	return collation != other && OidIsValid(collation) &&
		   !get_collation_isdeterministic(collation);
}

/* Has the type a part whose hash, order and equality can disagree? */
bool
sj_type_mistreats_collation(Oid type, Oid collation)
{
	ListCell *lc;

	/* The collations that a cluster begins with are all deterministic. */
	if (is_built_in(type) && is_built_in(collation))
		return false;

	foreach (lc, sj_type_parts(type, collation))
	{
		const SjTypePart *part = lfirst(lc);

		if (!part->is_array && !obeys_any_collation(part->type) &&
			type_is_collatable(part->type) &&
			sj_collation_merges_more(part->collation, InvalidOid))
			return true;
	}
	return false;
}

/*
 * Can two equal values differ, as do 1 and 1.0, 0 and -0, or '1 day' and '24
 * hours'?  Grouping then keeps the one that comes first.
 */
bool
sj_equal_values_may_differ(Oid type, int32 typmod, Oid collation)
{
	type = getBaseTypeAndTypmod(type, &typmod);
	if (sj_collation_merges_more(collation, InvalidOid))
		return true;

	switch (type)
	{
		case BPCHAROID:
		case NUMERICOID:
			return typmod < 0; /* else the padding or the scale is fixed */
		case BYTEAOID:
		case CIDROID:
		case INETOID:
		case MACADDROID:
		case NAMEOID:
		case TEXTOID:
		case TIDOID:
		case UUIDOID:
		case VARCHAROID:
			return false;
		case FLOAT4OID:
		case FLOAT8OID:
			return true;
		default:
			return is_built_in(type) ? !get_typbyval(type)
									 : !type_is_enum(type);
	}
}
