/*
 * strike.h
 *		Self-check: would the join have dropped a row that its filter strikes?
 */
#ifndef SJ_VERIFY_STRIKE_H
#define SJ_VERIFY_STRIKE_H

#include "filter/exec/sieve.h"

#ifdef USE_ASSERT_CHECKING
extern void sj_verify_strike(const SjTarget *target, Datum value, bool isnull);
extern int sj_verified_sieve(const SjTarget *target, const SjPageRows *rows);
#else
#define sj_verify_strike(target, value, isnull) ((void) 0)
#define sj_verified_sieve(target, rows) sj_sieve(target, rows)
#endif

#endif /* SJ_VERIFY_STRIKE_H */
