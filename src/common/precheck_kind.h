/*
 * precheck_kind.h
 *		Functions that can fail, but whose arguments can prove that a call
 *won't.
 *
 * analyze/prechecks.c accepts them while planning, and runtime/precheck.c looks
 * at their arguments.
 */
#ifndef SJ_COMMON_PRECHECK_KIND_H
#define SJ_COMMON_PRECHECK_KIND_H

#include "nodes/nodes.h"

typedef enum SjPrecheckKind
{
	SJ_PRECHECK_NONE,
	SJ_PRECHECK_ADD, /* these six are of integers */
	SJ_PRECHECK_SUBTRACT,
	SJ_PRECHECK_MULTIPLY,
	SJ_PRECHECK_DIVIDE,
	SJ_PRECHECK_NEGATE,
	SJ_PRECHECK_NARROW,
	SJ_PRECHECK_MODERATE,			  /* no argument is extreme for its type */
	SJ_PRECHECK_MODERATE_OR_INFINITE, /* but a date may be infinite */
	SJ_PRECHECK_MODERATE_QUOTIENT,	  /* and the divisor is not zero */
	SJ_PRECHECK_EXTRACT,
	SJ_PRECHECK_IN_ZONE,
	SJ_PRECHECK_SCALE_INTERVAL,
	SJ_PRECHECK_MAKE_INTERVAL,
	SJ_PRECHECK_PARSE_INTERVAL, /* as in (n || ' days')::interval */
	SJ_PRECHECK_RANGE			/* a constructor, such as tstzrange() */
} SjPrecheckKind;

extern SjPrecheckKind sj_precheck_kind(const Node *node);

#endif /* SJ_COMMON_PRECHECK_KIND_H */
