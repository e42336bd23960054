/*
 * facts.c
 *		Sets of facts about rows.
 */
#include "postgres.h"

#include "check/facts.h"

/* Memory grows with the square: a set for each fact, with a bit for each. */
#define MAX_FACTS 16384

SjFingerprints *
sj_new_fingerprints(void)
{
	HASHCTL table = {.keysize = sizeof(SjFingerprint),
					 .entrysize = sizeof(SjFingerprintEntry),
					 .hcxt = CurrentMemoryContext};

	return hash_create("pg_semijoin fingerprints", 32, &table,
					   HASH_ELEM | HASH_BLOBS | HASH_CONTEXT);
}

SjFingerprintEntry *
sj_entry_for(SjFingerprints *table, SjFingerprint fingerprint)
{
	bool found;
	SjFingerprintEntry *entry =
		hash_search(table, &fingerprint, HASH_ENTER, &found);

	if (!found)
		*entry = (SjFingerprintEntry){fingerprint};
	return entry;
}

/* Then further facts are dropped, and the sets prove nothing. */
bool
sj_has_too_many_facts(SjFingerprints *numbering)
{
	return hash_get_num_entries(numbering) >= MAX_FACTS;
}

/* Sets are shared, so this puts a new one in the place of the old. */
void
sj_add_fact(SjFingerprints *numbering, Bitmapset **facts, SjFingerprint fact)
{
	SjFingerprintEntry *entry;

	if (numbering == NULL || sj_has_too_many_facts(numbering))
		return;
	entry = sj_entry_for(numbering, fact);
	if (entry->number == 0)
		entry->number = (int) hash_get_num_entries(numbering);
	*facts = bms_add_member(bms_copy(*facts), entry->number);
}

Bitmapset *
sj_unite_facts(Bitmapset *a, Bitmapset *b)
{
	return a == NULL ? b : b == NULL ? a : bms_union(a, b);
}

SjFingerprint
sj_mix_facts(SjFingerprint fingerprint, const Bitmapset *facts)
{
	for (int i = -1; (i = bms_next_member(facts, i)) >= 0;)
		fingerprint = sj_mix(fingerprint, i);
	return fingerprint;
}
