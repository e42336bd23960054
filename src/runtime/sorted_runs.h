/*
 * sorted_runs.h
 *		A multimap's spilled strings, in files that are sorted by hash.
 */
#ifndef SJ_RUNTIME_SORTED_RUNS_H
#define SJ_RUNTIME_SORTED_RUNS_H

/* What is stored in front of a string, in memory and in a file. */
typedef struct SjStringHeader
{
	uint32 length : 23;
	uint32 copies : 9; /* it was added this often in a row */
} SjStringHeader;

#define SJ_MAX_STRING_LENGTH ((1 << 23) - 1)
#define SJ_MAX_STRING_COPIES ((1 << 9) - 1)

/* The bytes that a string takes in a file, beside its own. */
#define SJ_RUN_OVERHEAD (sizeof(uint32) + sizeof(SjStringHeader))

typedef struct SjRuns SjRuns;

extern SjRuns *sj_runs_create(Size memory, bool keeps_copies);
extern void sj_runs_close(SjRuns *runs);
extern uint64 sj_runs_size(const SjRuns *runs);

extern void sj_runs_begin(SjRuns *runs, uint64 size);
extern void sj_runs_append(SjRuns *runs, uint32 hash, SjStringHeader header,
						   const char *data);
extern void sj_runs_finish(SjRuns *runs);

extern void sj_runs_find(SjRuns *runs, uint32 hash);
extern const char *sj_runs_next(SjRuns *runs, SjStringHeader *header);

#endif /* SJ_RUNTIME_SORTED_RUNS_H */
