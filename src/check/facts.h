/*
 * facts.h
 *		Sets of facts about rows.
 *
 * The facts of rows are the tables that they come from, and the conditions that
 * they have passed.  More facts mean fewer rows.  Whatever is not a plain join
 * or condition becomes a single fact, which only the same operation on the same
 * input has.
 */
#ifndef SJ_CHECK_FACTS_H
#define SJ_CHECK_FACTS_H

#include "utils/hsearch.h"

#include "check/terms.h"

/*
 * Gives each print a small number, to be kept in a Bitmapset.  Without one, all
 * sets of facts stay empty.
 */
typedef HTAB SjNumbering;

extern SjNumbering *sj_new_numbering(void);
extern int *sj_number_of(SjNumbering *numbering, SjPrint print, int if_new);
extern void sj_add_fact(SjNumbering *numbering, Bitmapset **facts,
						SjPrint fact);
extern bool sj_has_too_many_facts(SjNumbering *numbering);
extern Bitmapset *sj_unite_facts(Bitmapset *a, Bitmapset *b);
extern SjPrint sj_mix_facts(SjPrint print, const Bitmapset *facts);

#endif /* SJ_CHECK_FACTS_H */
