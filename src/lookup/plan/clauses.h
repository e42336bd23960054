/*
 * clauses.h
 *		The quals that a lookup can use: equalities, and one inequality.
 */
#ifndef SJ_LOOKUP_PLAN_CLAUSES_H
#define SJ_LOOKUP_PLAN_CLAUSES_H

#include "lookup/plan/site.h"

extern const OpExpr *sj_comparison_in(Expr *qual, SjNullPolicy *nulls);
extern const OpExpr *sj_list_comparison_in(Expr *qual);
extern Expr *sj_as_scanned_row(Expr *value);
extern SjLookupKey *sj_make_lookup_key(const OpExpr *comparison, Oid equality,
									   SjSideId row_side, SjNullPolicy nulls);
extern bool sj_key_may_go_first(const SjLookupSite *site, SjLookupKey *key,
								const OpExpr *comparison, bool hidden);
extern bool sj_choose_witness(SjLookupSpec *spec, const OpExpr *comparison,
							  SjSideId row_side, Expr *row_value, bool to_pass);
extern List *sj_column_numbers(const Bitmapset *columns, const Var *last);

/* Does it make one row of all its input? */
static inline bool
sj_is_plain_aggregate(const Plan *plan)
{
	return IsA(plan, Agg) && ((const Agg *) plan)->aggstrategy == AGG_PLAIN &&
		   ((const Agg *) plan)->groupingSets == NIL;
}

#endif /* SJ_LOOKUP_PLAN_CLAUSES_H */
