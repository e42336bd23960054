/*
 * reasons.h
 *		The verdicts, and how each refusal is named and worded.
 */
#ifndef SJ_COMMON_REASONS_H
#define SJ_COMMON_REASONS_H

typedef enum SjVerdict
{
	SJ_ACCEPT,
#define SJ_REASON(id, code, kind, obstacle, remedy) SJ_REFUSE_##id,
#include "common/reasons.def"
#undef SJ_REASON
} SjVerdict;

/* From the furthest from being applied to the nearest. */
typedef enum SjReasonKind
{
	SJ_KIND_SETTING, /* a setting rules it out */
	SJ_KIND_SHAPE,	 /* the feature cannot express this query */
	SJ_KIND_SAFETY,	 /* rows, errors or side effects could change */
	SJ_KIND_COST,	 /* it is safe, but might be slower */
	SJ_KIND_APPLIED
} SjReasonKind;

typedef struct SjReason
{
	const char *code;
	SjReasonKind kind;
	const char *obstacle;
	const char *remedy; /* NULL if there is nothing to advise */
} SjReason;

extern const SjReason *sj_reason(SjVerdict verdict);
extern const char *sj_reason_text(SjVerdict verdict);

#endif /* SJ_COMMON_REASONS_H */
