/*
 * equality.h
 *		May a hash or an ordering stand in for an operator?
 */
#ifndef SJ_ANALYZE_EQUALITY_H
#define SJ_ANALYZE_EQUALITY_H

#include "nodes/primnodes.h"

/* On which rows; each includes the one before it. */
typedef enum SjTrust
{
	SJ_TRUST_NEVER, /* it may disagree or fail, or is not for all roles */
	SJ_TRUST_VISIBLE_ROWS, /* also those that stock does not compare */
	SJ_TRUST_HIDDEN_ROWS   /* also those that a policy or a barrier hides */
} SjTrust;

/* In place of a btree family. */
#define SJ_BY_HASH InvalidOid

extern SjTrust sj_trust_stand_in(Oid opno, Oid collation, Oid first_type,
								 Oid second_type, Oid family);
extern bool sj_collation_merges_more(Oid collation, Oid other);
extern bool sj_may_hash(const OpExpr *op);
extern bool sj_type_mistreats_collation(Oid type, Oid collation);
extern bool sj_equal_values_may_differ(Oid type, int32 typmod, Oid collation);

#endif /* SJ_ANALYZE_EQUALITY_H */
