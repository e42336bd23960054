/*
 * reasons.c
 *		The verdicts, and how each refusal is named and worded.
 */
#include "postgres.h"

#include "common/reasons.h"

static const SjReason reasons[] = {
	[SJ_ACCEPT] = {"applied", SJ_KIND_APPLIED},
#define SJ_REASON(id, code, kind, obstacle, remedy)                            \
	[SJ_REFUSE_##id] = {(code), SJ_KIND_##kind, (obstacle), (remedy)},
#include "common/reasons.def"
#undef SJ_REASON
};

const SjReason *
sj_reason(SjVerdict verdict)
{
	return &reasons[verdict];
}

/* A refusal as "obstacle; remedy". */
const char *
sj_reason_text(SjVerdict verdict)
{
	const SjReason *reason = sj_reason(verdict);

	Assert(verdict != SJ_ACCEPT);
	return reason->remedy == NULL
			   ? reason->obstacle
			   : psprintf("%s; %s", reason->obstacle, reason->remedy);
}
