/*
 * any_all.h
 *		The join that stands for ANY or ALL; NOT IN is one of them.
 */
#ifndef SJ_REWRITE_ANY_ALL_H
#define SJ_REWRITE_ANY_ALL_H

#include "rewrite/build/subquery_join.h"

typedef struct SjAnyAll
{
	SjSubqueryJoin join;

	/*
	 * Conjuncts that read the subquery's outputs as Params.  A semi join wants
	 * a row for which all are true; an anti join none for which none is false.
	 */
	List *comparisons;
	Bitmapset *never_null; /* positions of those that are true or false */
} SjAnyAll;

extern bool sj_is_not_in(const SubLink *sublink, bool negated);
extern void sj_init_any_all(SjAnyAll *match, SjCondition *condition,
							SjQueryLevel *subquery, bool negated);
extern bool sj_output_of_comparison_never_null(const SjAnyAll *match,
											   int position);
extern void sj_check_any_all(SjAnyAll *match);
extern List *sj_make_join_conjuncts(SjAnyAll *match);

#endif /* SJ_REWRITE_ANY_ALL_H */
