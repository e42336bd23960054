/*
 * subtransaction.h
 *		Runs work in a subtransaction, so that its errors can be caught.
 */
#ifndef SJ_COMMON_SUBTRANSACTION_H
#define SJ_COMMON_SUBTRANSACTION_H

/* Neither may be called in parallel mode. */
extern ErrorData *sj_run_in_subtransaction(void (*work)(void *arg), void *arg,
										   bool keep);
extern bool sj_succeeds(void (*work)(void *arg), void *arg);

#endif /* SJ_COMMON_SUBTRANSACTION_H */
