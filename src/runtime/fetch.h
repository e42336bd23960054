/*
 * fetch.h
 *		Tells one call of ExecutorRun from the next.
 *
 * Between two fetches from a cursor or a portal, a setting or the role may
 * change, and with it the result of a stable function.
 */
#ifndef SJ_RUNTIME_FETCH_H
#define SJ_RUNTIME_FETCH_H

typedef struct SjFetch
{
	uint64 number;	/* no other call in this process has it */
	bool may_stop;	/* it has a row count, so the plan may not end */
	bool may_pause; /* and a later call may go on with the same plan */
} SjFetch;

extern SjFetch sj_fetch;

extern void sj_watch_fetches(void);

#endif /* SJ_RUNTIME_FETCH_H */
