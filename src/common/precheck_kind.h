/*
 * precheck_kind.h
 *		Which functions can fail in ways that their arguments tell in advance.
 *
 * analyze/prechecks.c accepts them while planning, and runtime/precheck.c looks
 * at their arguments.  List a function only if that can tell exactly, on every
 * server version, and add it to sql/join_precheck_limits.sql.
 */
#ifndef SJ_COMMON_PRECHECK_KIND_H
#define SJ_COMMON_PRECHECK_KIND_H

#include "nodes/pg_list.h"

typedef enum SjPrecheckKind
{
	SJ_PRECHECK_NONE,
	SJ_PRECHECK_SAFE, /* this call cannot fail at all */
	SJ_PRECHECK_ADD,  /* these four are of integers, floats or numerics */
	SJ_PRECHECK_SUBTRACT,
	SJ_PRECHECK_MULTIPLY,
	SJ_PRECHECK_DIVIDE,
	SJ_PRECHECK_MODULO, /* these three are of integers */
	SJ_PRECHECK_NEGATE,
	SJ_PRECHECK_NARROW,
	SJ_PRECHECK_ADD_TIME, /* of dates, timestamps and intervals */
	SJ_PRECHECK_SUBTRACT_TIME,
	SJ_PRECHECK_CONVERT_TIME, /* a cast, date_trunc() or AT TIME ZONE */
	SJ_PRECHECK_READ_TIME,	  /* takes a field of a timestamp */
	SJ_PRECHECK_SCALE_INTERVAL,
	SJ_PRECHECK_MAKE_INTERVAL,
	SJ_PRECHECK_PARSE_INTERVAL, /* as in (n || ' days')::interval */
	SJ_PRECHECK_RANGE			/* a constructor, such as tstzrange() */
} SjPrecheckKind;

extern SjPrecheckKind sj_precheck_kind(const Node *node);
extern List *sj_precheck_arguments(const Node *node);

#endif /* SJ_COMMON_PRECHECK_KIND_H */
