/*
 * table.h
 *		A lookup that reads tables itself, for index probes or an Append.
 */
#ifndef SJ_LOOKUP_PLAN_TABLE_H
#define SJ_LOOKUP_PLAN_TABLE_H

#include "lookup/plan/like_scans.h"

extern SjVerdict sj_attach_table_lookup(const SjLookupSite *site);

#endif /* SJ_LOOKUP_PLAN_TABLE_H */
