/*
 * witness.h
 *		Where one row of each key can stand for the others.
 */
#ifndef SJ_LOOKUP_PLAN_WITNESS_H
#define SJ_LOOKUP_PLAN_WITNESS_H

#include "lookup/plan/match.h"

extern void sj_find_witness(SjScanMatch *match);

#endif /* SJ_LOOKUP_PLAN_WITNESS_H */
