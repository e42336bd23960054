/*
 * ordering.h
 *		What an operator means, going by its type's default btree family.
 */
#ifndef SJ_REWRITE_SELF_JOIN_ORDERING_H
#define SJ_REWRITE_SELF_JOIN_ORDERING_H

#include "utils/typcache.h"

#include "analyze/reads.h"

/* A column, and the ordering under which a join compares it. */
typedef struct SjOrderedColumn
{
	Var *var;
	TypeCacheEntry *type; /* as the operator sees it */
	Oid collation;		  /* the operator's */
} SjOrderedColumn;

extern SjOrderedColumn *sj_ordered_column(const OpExpr *op, Node *operand);
extern bool sj_has_ordering(const SjOrderedColumn *column);
extern bool sj_means_equal(Oid opno, const SjOrderedColumn *column);
extern bool sj_means_different(Oid opno, const SjOrderedColumn *column);
extern bool sj_groups_as_compared(const SjOrderedColumn *column);
extern bool sj_tells_equal_values_apart(const SjUse *use,
										const SjOrderedColumn *column);

#endif /* SJ_REWRITE_SELF_JOIN_ORDERING_H */
