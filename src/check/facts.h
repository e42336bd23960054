/*
 * facts.h
 *		Sets of facts about rows.
 *
 * The facts of rows are the tables that they come from, and the quals that they
 * have passed.  More facts mean fewer rows.  The result of anything but a scan,
 * an inner or semi join or a qual is a single fact, which only the same
 * operation on the same input has.
 *
 * A fact is a fingerprint.  The two plans share one numbering of those, so that
 * a set is a Bitmapset.  Without a numbering, all sets stay empty.
 */
#ifndef SJ_CHECK_FACTS_H
#define SJ_CHECK_FACTS_H

#include "utils/hsearch.h"

#include "check/terms.h"

/* A hash table of SjFingerprintEntry.  A new entry is zeroed. */
typedef HTAB SjFingerprints;

typedef struct SjFingerprintEntry
{
	SjFingerprint fingerprint;
	int number;
	List *list;
} SjFingerprintEntry;

extern SjFingerprints *sj_new_fingerprints(void);
extern SjFingerprintEntry *sj_entry_for(SjFingerprints *table,
										SjFingerprint fingerprint);

extern void sj_add_fact(SjFingerprints *numbering, Bitmapset **facts,
						SjFingerprint fact);
extern bool sj_has_too_many_facts(SjFingerprints *numbering);
extern Bitmapset *sj_unite_facts(Bitmapset *a, Bitmapset *b);
extern SjFingerprint sj_mix_facts(SjFingerprint fingerprint,
								  const Bitmapset *facts);

#endif /* SJ_CHECK_FACTS_H */
