/*
 * facts.c
 *		Sets of facts about rows.
 */
#include "postgres.h"

#include "check/facts.h"

/* A set takes a bit for each fact, and there is about one set for each. */
#define MAX_FACTS 16384

typedef struct Numbered
{
	SjPrint print;
	int number;
} Numbered;

SjNumbering *
sj_new_numbering(void)
{
	HASHCTL table = {.keysize = sizeof(SjPrint),
					 .entrysize = sizeof(Numbered),
					 .hcxt = CurrentMemoryContext};

	return hash_create("pg_semijoin prints", 32, &table,
					   HASH_ELEM | HASH_BLOBS | HASH_CONTEXT);
}

int *
sj_number_of(SjNumbering *numbering, SjPrint print, int if_new)
{
	bool found;
	Numbered *entry = hash_search(numbering, &print, HASH_ENTER, &found);

	if (!found)
		entry->number = if_new;
	return &entry->number;
}

/* Then further facts are dropped, and the sets prove nothing. */
bool
sj_has_too_many_facts(SjNumbering *numbering)
{
	return hash_get_num_entries(numbering) >= MAX_FACTS;
}

/* Sets are shared, so this puts a new one in the place of the old. */
void
sj_add_fact(SjNumbering *numbering, Bitmapset **facts, SjPrint fact)
{
	if (numbering == NULL || sj_has_too_many_facts(numbering))
		return;
	*facts = bms_add_member(
		bms_copy(*facts),
		*sj_number_of(numbering, fact, (int) hash_get_num_entries(numbering)));
}

Bitmapset *
sj_unite_facts(Bitmapset *a, Bitmapset *b)
{
	return a == NULL ? b : b == NULL ? a : bms_union(a, b);
}

SjPrint
sj_mix_facts(SjPrint print, const Bitmapset *facts)
{
	for (int i = -1; (i = bms_next_member(facts, i)) >= 0;)
		print = sj_mix(print, i);
	return print;
}
