/*
 * precheck_time.h
 *		Whether an operation on dates, timestamps or intervals would fail.
 *
 * Each function is true exactly if the server would compute a result.  A sign
 * is 1 to add and -1 to subtract.
 */
#ifndef SJ_RUNTIME_PRECHECK_TIME_H
#define SJ_RUNTIME_PRECHECK_TIME_H

/* A call, with none of its arguments NULL. */
typedef struct SjTimeCall
{
	Oid function;
	Oid result_type;
	int nargs;
	const Oid *types;
	const Datum *args;
} SjTimeCall;

extern bool sj_can_add_times(const SjTimeCall *call, int sign);
extern bool sj_can_read_time(Datum timestamp);
extern bool sj_can_convert_time(const SjTimeCall *call);
extern bool sj_can_scale_interval(const SjTimeCall *call);
extern bool sj_can_make_interval(const SjTimeCall *call);
extern bool sj_can_parse_interval(char *string);

#endif /* SJ_RUNTIME_PRECHECK_TIME_H */
