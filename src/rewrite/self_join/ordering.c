/*
 * ordering.c
 *		What an operator means, going by its type's default btree family.
 *
 * Only the default family will do, because it is what GROUP BY means to a
 * foreign server.
 */
#include "postgres.h"

#include "access/nbtree.h"
#include "catalog/pg_type.h"
#include "nodes/nodeFuncs.h"
#include "utils/lsyscache.h"

#include "analyze/equality.h"
#include "analyze/shapes.h"
#include "rewrite/self_join/ordering.h"

/* Describe an operand that is a plain column. */
SjOrderedColumn *
sj_ordered_column(const OpExpr *op, Node *operand)
{
	SjOrderedColumn *column = palloc(sizeof(SjOrderedColumn));

	column->var = copyObject(sj_plain_column(operand));
	column->collation = op->inputcollid;
	column->type = lookup_type_cache(
		getBaseType(exprType(operand)),
		TYPECACHE_EQ_OPR | TYPECACHE_LT_OPR | TYPECACHE_GT_OPR |
			TYPECACHE_HASH_PROC | TYPECACHE_BTREE_OPFAMILY);
	return column;
}

/* An anonymous record only shows at run time whether its fields sort. */
bool
sj_has_ordering(const SjOrderedColumn *column)
{
	const TypeCacheEntry *type = column->type;

	return OidIsValid(type->eq_opr) && OidIsValid(type->lt_opr) &&
		   OidIsValid(type->gt_opr) && op_strict(type->eq_opr) &&
		   type->type_id != RECORDOID && type->type_id != RECORDARRAYOID;
}

/* Equality, possibly with another type of the same family. */
bool
sj_means_equal(Oid opno, const SjOrderedColumn *column)
{
	return op_strict(opno) &&
		   get_op_opfamily_strategy(opno, column->type->btree_opf) ==
			   BTEqualStrategyNumber;
}

/* Does it hold, one way round, for just the pairs of different values? */
bool
sj_means_different(Oid opno, const SjOrderedColumn *column)
{
	const TypeCacheEntry *type = column->type;

	return op_strict(opno) && (opno == type->lt_opr || opno == type->gt_opr ||
							   get_negator(opno) == type->eq_opr);
}

/* Would a plain GROUP BY on the column group as the join compares? */
bool
sj_groups_as_compared(const SjOrderedColumn *column)
{
	return column->var->varcollid == column->collation &&
		   lookup_type_cache(column->var->vartype, TYPECACHE_EQ_OPR)->eq_opr ==
			   column->type->eq_opr;
}

/*
 * The comparison may have cast the column, as from text to citext.  Its typmod
 * is relied on only for the length of a char, and not for a numeric's scale.
 */
static bool
equal_values_may_differ(const SjOrderedColumn *column)
{
	int32 typmod = column->var->vartypmod;

	if (getBaseTypeAndTypmod(column->var->vartype, &typmod) != BPCHAROID)
		typmod = -1;
	return sj_equal_values_may_differ(column->type->type_id, typmod,
									  column->collation);
}

/* Could it matter to a use which of a column's equal values it gets? */
bool
sj_tells_equal_values_apart(const SjUse *use, const SjOrderedColumn *column)
{
	Oid family = column->type->btree_opf;
	ListCell *lc;

	if (!equal_values_may_differ(column))
		return false;

	foreach (lc, use->operators)
	{
		const OpExpr *op = lfirst(lc);

		if (op->inputcollid != column->collation)
			return true;
		if (!op_in_opfamily(op->opno, family) &&
			!op_in_opfamily(get_negator(op->opno), family))
			return true;
	}
	return use->exposed;
}
