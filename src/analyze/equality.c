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
#include "miscadmin.h"
#include "utils/lsyscache.h"
#include "utils/syscache.h"
#include "utils/typcache.h"

#include "analyze/equality.h"
#include "analyze/fallible.h"
#include "analyze/privileges.h"
#include "common/compat.h"
#include "common/context.h"

/* Each level of nested row types can multiply their number. */
#define MAX_PARTS 2000

/* The planner asks the same for each pair of relations and each partition. */
#define MAX_KEPT_ANSWERS 32

typedef struct Answer
{
	Oid question[5];
	SjTrust trust;
} Answer;

typedef struct Question
{
	Oid opno;
	Oid collation;
	Oid types[2];	 /* of the operands */
	Oid declared[2]; /* by the operator */
	Oid family;
	int *parts_left;
} Question;

static SjTrust answer(Question question);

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
trust_function(const Question *question, Oid function)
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
trust_hash_functions(const Question *question)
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
trust_comparators(const Question *question)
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
 * Under a nondeterministic collation, the functions of one type can disagree:
 * the hash of a name ignores it, and so does the equality of citext.
 */
static bool
suits_collation(const Question *question)
{
	Oid type = question->declared[0];

	if (!OidIsValid(question->collation))
		return !type_is_collatable(question->types[0]) &&
			   !type_is_collatable(question->types[1]);
	if (get_collation_isdeterministic(question->collation))
		return true;

	return is_built_in(question->opno) && type == question->declared[1] &&
		   (type == TEXTOID || type == BPCHAROID) &&
		   (question->family == SJ_BY_HASH ||
			question->family == TEXT_BTREE_FAM_OID ||
			question->family == BPCHAR_BTREE_FAM_OID);
}

/* A part of a value is compared by its type's default operator class. */
static SjTrust
trust_part(const Question *whole, Oid type, Oid collation, bool by_hash)
{
	TypeCacheEntry *entry = lookup_type_cache(
		getBaseType(type), TYPECACHE_EQ_OPR | TYPECACHE_BTREE_OPFAMILY);

	if (--*whole->parts_left < 0 || (!by_hash && !OidIsValid(entry->btree_opf)))
		return SJ_TRUST_NEVER;
	return answer((Question){.opno = entry->eq_opr,
							 .collation = collation,
							 .types = {type, type},
							 .family = by_hash ? SJ_BY_HASH : entry->btree_opf,
							 .parts_left = whole->parts_left});
}

static SjTrust
trust_fields(const Question *question, Oid type)
{
	TupleDesc row = lookup_rowtype_tupdesc_copy(type, -1);
	SjTrust trust = SJ_TRUST_HIDDEN_ROWS;

	for (int i = 0; i < row->natts && trust != SJ_TRUST_NEVER; i++)
	{
		Form_pg_attribute field = TupleDescAttr(row, i);

		if (!field->attisdropped)
			trust = least(trust, trust_part(question, field->atttypid,
											field->attcollation,
											question->family == SJ_BY_HASH));
	}
	return trust;
}

/* A range compares its bounds by a class of its own, but hashes by default. */
static SjTrust
trust_bounds(const Question *question, Oid type)
{
	TypeCacheEntry *range = lookup_type_cache(type, TYPECACHE_RANGE_INFO);
	Oid bound = getBaseType(range->rngelemtype->type_id);

	if (range->rng_cmp_proc_finfo.fn_oid !=
		lookup_type_cache(bound, TYPECACHE_CMP_PROC)->cmp_proc)
		return SJ_TRUST_NEVER;
	return least(trust_part(question, bound, range->rng_collation, false),
				 trust_part(question, bound, range->rng_collation,
							question->family == SJ_BY_HASH));
}

/* An anonymous record shows its fields' types only at run time. */
static SjTrust
trust_parts(const Question *question)
{
	Oid type = question->types[0];

	if (type != question->types[1])
		return SJ_TRUST_NEVER;
	if (type_is_array(type))
		return trust_part(question, get_element_type(type), question->collation,
						  question->family == SJ_BY_HASH);

	switch (get_typtype(type))
	{
		case TYPTYPE_ENUM:
			return SJ_TRUST_HIDDEN_ROWS;
		case TYPTYPE_COMPOSITE:
			return trust_fields(question, type);
		case TYPTYPE_RANGE:
			return trust_bounds(question, type);
		case TYPTYPE_MULTIRANGE:
			return trust_bounds(question, get_multirange_range(type));
		default:
			return SJ_TRUST_NEVER;
	}
}

static SjTrust
trust_values(const Question *question)
{
	if (is_built_in(question->opno) &&
		get_typtype(question->declared[0]) == TYPTYPE_PSEUDO)
		return trust_parts(question);

	/* A cast can make an oidvector that its functions reject. */
	return suits_collation(question) && question->declared[0] != OIDVECTOROID
			   ? SJ_TRUST_HIDDEN_ROWS
			   : SJ_TRUST_NEVER;
}

static SjTrust
answer(Question question)
{
	SjTrust trust;

	check_stack_depth();
	CHECK_FOR_INTERRUPTS();
	if (!OidIsValid(question.opno) || !op_strict(question.opno))
		return SJ_TRUST_NEVER;

	op_input_types(question.opno, &question.declared[0], &question.declared[1]);
	for (int i = 0; i < 2; i++)
		question.types[i] = OidIsValid(question.types[i])
								? getBaseType(question.types[i])
								: question.declared[i];

	trust = least(trust_values(&question),
				  trust_function(&question, get_opcode(question.opno)));
	if (trust == SJ_TRUST_NEVER)
		return trust;
	return least(trust, question.family == SJ_BY_HASH
							? trust_hash_functions(&question)
							: trust_comparators(&question));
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
	Answer fresh = {{opno, collation, first_type, second_type, family}};
	int parts_left = MAX_PARTS;
	ListCell *lc;

	foreach (lc, sj_context->stand_ins)
	{
		const Answer *kept = lfirst(lc);

		if (memcmp(kept->question, fresh.question, sizeof(fresh.question)) == 0)
			return kept->trust;
	}

	fresh.trust = answer((Question){.opno = opno,
									.collation = collation,
									.types = {first_type, second_type},
									.family = family,
									.parts_left = &parts_left});
	if (list_length(sj_context->stand_ins) < MAX_KEPT_ANSWERS)
	{
		MemoryContext outer = MemoryContextSwitchTo(sj_context->memory);

		sj_context->stand_ins =
			lappend(sj_context->stand_ins,
					memcpy(palloc(sizeof(Answer)), &fresh, sizeof(Answer)));
		MemoryContextSwitchTo(outer);
	}
	return fresh.trust;
}

/* Could one collation call strings equal that the other tells apart? */
bool
sj_collation_merges_more(Oid collation, Oid other)
{
	return collation != other && OidIsValid(collation) &&
		   !get_collation_isdeterministic(collation);
}
