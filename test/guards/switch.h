/*
 * switch.h
 *		What instrument.py wraps each guard's condition in; see switch.c.
 */
#ifndef SJ_GUARD_SWITCH_H
#define SJ_GUARD_SWITCH_H

#include <stdbool.h>

#define SJ_GUARD(number, condition) ((condition) && sj_guard_fires(number))

extern bool sj_guard_fires(int number);

#endif /* SJ_GUARD_SWITCH_H */
