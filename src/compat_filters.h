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
#define sj_is_right_semi(type) false
#define sj_copy_disabled_nodes(plan, child) ((void) 0)
#else
#define sj_is_right_semi(type) ((type) == JOIN_RIGHT_SEMI)
#define sj_copy_disabled_nodes(plan, child)                                    \
	((plan)->disabled_nodes = (child)->disabled_nodes)
#endif

/* Into the second-level cache, which can wait for more lines at once. */
#ifdef __GNUC__
#define sj_prefetch_for_later(address) __builtin_prefetch(address, 0, 2)
#else
#define sj_prefetch_for_later(address) ((void) (address))
#endif

#endif /* SJ_COMPAT_FILTERS_H */
