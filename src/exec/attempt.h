/*
 * attempt.h
 *		Runs something that the stock server might not, and hides its errors.
 */
#ifndef SJ_EXEC_ATTEMPT_H
#define SJ_EXEC_ATTEMPT_H

extern bool sj_attempt(void (*action)(void *arg), void *arg, bool may_fail);

#endif /* SJ_EXEC_ATTEMPT_H */
