/*
 * switch.h
 *		Takes one guard out at run time, so that one build serves for them all.
 *
 * instrument.py wraps each guard's condition in SJ_GUARD, in a copy of the
 * source.  The file "guard" in the sandbox says which one is out, and the file
 * "fired" collects the numbers of those whose condition was met.
 */
#ifndef SJ_GUARD_SWITCH_H
#define SJ_GUARD_SWITCH_H

#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>

#define SJ_GUARD(number, condition) ((condition) && sj_guard_fires(number))

#define MAX_GUARDS 2048

static inline FILE *
open_in_sandbox(const char *name, const char *mode)
{
	char path[MAXPGPATH];
	FILE *file;

	snprintf(path, sizeof(path), "%s/%s", getenv("SJ_SANDBOX"), name);
	file = fopen(path, mode);
	if (file == NULL)
		abort();
	return file;
}

static inline bool
sj_guard_fires(int number)
{
	static bool seen[MAX_GUARDS];
	static int taken_out;

	if (!seen[number])
	{
		FILE *guard = open_in_sandbox("guard", "r");
		FILE *fired = open_in_sandbox("fired", "a");

		seen[number] = true;
		if (fscanf(guard, "%d", &taken_out) != 1)
			taken_out = 0;
		fprintf(fired, "%d\n", number);
		fclose(guard);
		fclose(fired);
	}
	return number != taken_out;
}

#endif /* SJ_GUARD_SWITCH_H */
