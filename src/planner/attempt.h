/*
 * attempt.h
 *		Work that the statement can do without, should it fail.
 */
#ifndef SJ_PLANNER_ATTEMPT_H
#define SJ_PLANNER_ATTEMPT_H

extern bool sj_can_attempt(void);

/* False if the work raised an error.  It allocates in the caller's context. */
extern bool sj_succeeds(void (*work)(void *state), void *state);

#endif /* SJ_PLANNER_ATTEMPT_H */
