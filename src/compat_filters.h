/*
 * compat_filters.h
 *		Differences between server versions that key filters meet.
 */
#ifndef SJ_COMPAT_FILTERS_H
#define SJ_COMPAT_FILTERS_H

#if PG_VERSION_NUM < 160000
#define sj_tuples_fetched(rel) ((rel)->pgstat_info->t_counts.t_tuples_fetched)
#else
#define sj_tuples_fetched(rel) ((rel)->pgstat_info->counts.tuples_fetched)
#endif

#if PG_VERSION_NUM < 180000
#define sj_copy_disabled_nodes(plan, child) ((void) 0)
#else
#define sj_copy_disabled_nodes(plan, child)                                    \
	((plan)->disabled_nodes = (child)->disabled_nodes)
#endif

#endif /* SJ_COMPAT_FILTERS_H */
