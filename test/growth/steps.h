/*
 * steps.h
 *		What a program may ask of the Valgrind tool in steps.c.
 */
#ifndef SJ_GROWTH_STEPS_H
#define SJ_GROWTH_STEPS_H

#include <valgrind/valgrind.h>

enum
{
	/* Returns how many instructions the process has run. */
	STEPS_COUNT = VG_USERREQ_TOOL_BASE('S', 'J'),

	/* Ends the process once that count passes the argument. */
	STEPS_LIMIT
};

#endif /* SJ_GROWTH_STEPS_H */
