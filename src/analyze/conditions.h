/*
 * conditions.h
 *		Brings conditions to a normal form, for matching.
 */
#ifndef SJ_ANALYZE_CONDITIONS_H
#define SJ_ANALYZE_CONDITIONS_H

#include "nodes/parsenodes.h"

extern Node *sj_normalize_condition(Node *condition);
extern Node *sj_normalize_plain_condition(Node *condition);

#endif /* SJ_ANALYZE_CONDITIONS_H */
