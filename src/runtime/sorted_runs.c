/*
 * sorted_runs.c
 *		A multimap's spilled strings, in files that are sorted by hash.
 *
 * A run is one file.  Its fences are a sparse index in memory: a hash and its
 * offset, every few hundred bytes.  So a probe takes one read for each run.
 * Runs are merged when there are many, or once the probes' extra reads have
 * taken about as long as merging would.  Probes for ascending hashes then read
 * on where the last one stopped, a buffer at a time.
 *
 * The strings of one hash keep the order in which they came.
 */
#include "postgres.h"

#include "commands/tablespace.h"
#include "nodes/pg_list.h"

#include "runtime/sorted_runs.h"
#include "runtime/temp_file.h"

/* Reading fewer bytes is no faster. */
#define MIN_FENCE_SPACING 512
#define FENCE_SIZE (sizeof(uint32) + sizeof(uint64))

#define MIN_BUFFER 1024
#define MAX_BUFFER ((Size) 64 * 1024)
#define MIN_FAN_IN 4
#define MAX_FAN_IN 128

/* Merging this many bytes takes about four times as long as a probe's read. */
#define MERGED_BYTES_PER_READ 4096

typedef struct Run
{
	File file;
	uint64 size;
	int merges; /* that its strings have been through */
	int nfences;
	uint32 *hashes;
	uint64 *offsets;
} Run;

struct SjRuns
{
	MemoryContext context;
	Size memory; /* half for the fences, half for buffers */
	bool
		keeps_copies; /* or else a merge drops a string that repeats the last */
	List *runs;		  /* oldest first */
	uint64 size;
	uint64 spacing; /* the least distance between fences */
	uint64 extra_reads;
	SjFileWindow window; /* writes a run, or serves a probe */

	Run *writing;
	uint32 hash;  /* last written, or wanted */
	int next_run; /* of the probe */

	/* Where the window was last moved to; the run is NULL after a write. */
	const Run *probed;
	uint32 probed_hash;
};

SjRuns *
sj_runs_create(Size memory, bool keeps_copies)
{
	SjRuns *runs = palloc0(sizeof(SjRuns));

	PrepareTempTablespaces();
	runs->context = CurrentMemoryContext;
	runs->memory = memory;
	runs->keeps_copies = keeps_copies;
	runs->spacing = MIN_FENCE_SPACING;
	sj_window_init(&runs->window, Min(memory / 8, MAX_BUFFER));
	return runs;
}

/* The memory goes with the context that the runs were created in. */
void
sj_runs_close(SjRuns *runs)
{
	ListCell *lc;

	foreach (lc, runs->runs)
		FileClose(((Run *) lfirst(lc))->file);
	runs->runs = NIL;
}

uint64
sj_runs_size(const SjRuns *runs)
{
	return runs->size;
}

/* Drop fences until they are this far apart, to save memory. */
static void
thin_fences(Run *run, uint64 spacing)
{
	int kept = 1;

	for (int i = 1; i < run->nfences; i++)
	{
		if (run->offsets[i] - run->offsets[kept - 1] < spacing)
			continue;
		run->hashes[kept] = run->hashes[i];
		run->offsets[kept++] = run->offsets[i];
	}
	run->nfences = kept;
	run->hashes = repalloc(run->hashes, kept * sizeof(uint32));
	run->offsets = repalloc(run->offsets, kept * sizeof(uint64));
}

/* Start a run, which will take this many bytes. */
void
sj_runs_begin(SjRuns *runs, uint64 size)
{
	MemoryContext old = MemoryContextSwitchTo(runs->context);
	Run *run = palloc0(sizeof(Run));
	ListCell *lc;

	runs->size += size;
	while (runs->size / runs->spacing * FENCE_SIZE > runs->memory / 2)
	{
		runs->spacing *= 2;
		foreach (lc, runs->runs)
			thin_fences(lfirst(lc), runs->spacing);
	}

	run->size = size;
	run->hashes = palloc((size / runs->spacing + 1) * sizeof(uint32));
	run->offsets = palloc((size / runs->spacing + 1) * sizeof(uint64));
	run->hashes[0] = 0;
	run->offsets[0] = 0;
	run->nfences = 1;
	run->file = OpenTemporaryFile(false);

	runs->runs = lappend(runs->runs, run);
	runs->writing = run;
	runs->probed = NULL;
	runs->hash = 0;
	sj_window_open(&runs->window, run->file, 0, 0);
	MemoryContextSwitchTo(old);
}

/*
 * Make room in the run being written.  A fence never splits a hash's strings.
 */
static inline char *
reserve_record(SjRuns *runs, uint32 hash, Size size)
{
	Run *run = runs->writing;
	uint64 offset = runs->window.offset + runs->window.end;

	Assert(hash >= runs->hash && offset + size <= run->size);
	if (offset - run->offsets[run->nfences - 1] >= runs->spacing &&
		hash != runs->hash)
	{
		run->hashes[run->nfences] = hash;
		run->offsets[run->nfences++] = offset;
	}
	runs->hash = hash;
	return sj_window_reserve(&runs->window, size);
}

void
sj_runs_append(SjRuns *runs, uint32 hash, SjStringHeader header,
			   const char *data)
{
	char *record = reserve_record(runs, hash, SJ_RUN_OVERHEAD + header.length);

	memcpy(record, &hash, sizeof(hash));
	memcpy(record + sizeof(hash), &header, sizeof(header));
	memcpy(record + SJ_RUN_OVERHEAD, data, header.length);
}

static inline bool
peek_record(SjFileWindow *window, uint32 *hash, SjStringHeader *header)
{
	const char *record = sj_window_peek(window, SJ_RUN_OVERHEAD);

	if (record == NULL)
		return false;
	memcpy(hash, record, sizeof(*hash));
	memcpy(header, record + sizeof(*hash), sizeof(*header));
	return true;
}

static inline const char *
take_record(SjFileWindow *window, SjStringHeader header)
{
	const char *record =
		sj_window_peek(window, SJ_RUN_OVERHEAD + header.length);

	window->start += SJ_RUN_OVERHEAD + header.length;
	return record;
}

/*
 * Orders inputs by their next hash, then by age.  Those that ended come last.
 */
#define INPUT_ENDED PG_UINT64_MAX

static inline uint64
input_rank(SjFileWindow *inputs, uint32 input)
{
	SjStringHeader header;
	uint32 hash;

	if (!peek_record(&inputs[input], &hash, &header))
		return INPUT_ENDED;
	return (uint64) hash << 32 | input;
}

/* Take back the record just written, if the buffer has it twice. */
static inline void
drop_copy(SjFileWindow *output, Size size, Size size_before)
{
	const char *record = output->buffer + output->end - size;

	if (size == size_before && output->end >= 2 * size &&
		memcmp(record, record - size, size) == 0)
		output->end -= size;
}

/*
 * In this tournament, node i holds the lesser of nodes 2i and 2i + 1.  The
 * ranks of the inputs are the nodes from "count" on.
 */
static void
merge_inputs(SjRuns *runs, SjFileWindow *inputs, Size count)
{
	uint64 *tree = palloc(2 * count * sizeof(uint64));
	Size size_before = 0;

	for (Size i = 0; i < count; i++)
		tree[count + i] = input_rank(inputs, i);
	for (Size i = count - 1; i > 0; i--)
		tree[i] = Min(tree[2 * i], tree[2 * i + 1]);

	for (uint64 rank = tree[1]; rank != INPUT_ENDED;)
	{
		uint32 input = (uint32) rank;
		SjStringHeader header = {0};
		uint32 hash = 0;
		Size size;

		peek_record(&inputs[input], &hash, &header);
		size = SJ_RUN_OVERHEAD + header.length;
		if (size <= inputs[input].capacity)
			memcpy(reserve_record(runs, hash, size),
				   take_record(&inputs[input], header), size);
		else
			sj_window_read(&inputs[input], reserve_record(runs, hash, size),
						   size);
		if (!runs->keeps_copies)
			drop_copy(&runs->window, size, size_before);
		size_before = size;

		rank = input_rank(inputs, input);
		for (Size node = count + input; node > 1; node /= 2)
		{
			tree[node] = rank;
			rank = Min(rank, tree[node ^ 1]);
		}
	}
	pfree(tree);
}

/* Make one run of the newest few. */
static void
merge_runs(SjRuns *runs, int count)
{
	MemoryContext old = MemoryContextSwitchTo(runs->context);
	SjFileWindow *inputs = palloc(count * sizeof(SjFileWindow));
	Size buffer = Max(runs->memory * 3 / 8 / count, MIN_BUFFER);
	uint64 size = 0;
	int merges = 0;

	for (int i = count - 1; i >= 0; i--)
	{
		Run *run = llast(runs->runs);

		sj_window_init(&inputs[i], Min(buffer, MAX_BUFFER));
		sj_window_open(&inputs[i], run->file, 0, run->size);
		size += run->size;
		merges = Max(merges, run->merges);
		runs->runs = list_delete_last(runs->runs);
		pfree(run->hashes);
		pfree(run->offsets);
		pfree(run);
	}

	runs->size -= size;
	sj_runs_begin(runs, size);
	runs->writing->merges = merges + 1;
	merge_inputs(runs, inputs, count);
	sj_window_flush(&runs->window, 0);
	runs->size -= size - runs->window.offset;
	runs->writing->size = runs->window.offset;

	for (int i = 0; i < count; i++)
	{
		FileClose(inputs[i].file);
		pfree(inputs[i].buffer);
	}
	pfree(inputs);
	MemoryContextSwitchTo(old);
}

/* Merges runs of like size only, so that a string is rewritten few times. */
void
sj_runs_finish(SjRuns *runs)
{
	int fan_in = (int) Min(runs->memory / 8 / MIN_BUFFER, MAX_FAN_IN);

	fan_in = Max(fan_in, MIN_FAN_IN);
	sj_window_flush(&runs->window, 0);
	Assert(runs->window.offset == runs->writing->size);

	while (list_length(runs->runs) >= fan_in)
	{
		Run *oldest = list_nth(runs->runs, list_length(runs->runs) - fan_in);

		if (oldest->merges > runs->writing->merges)
			break;
		merge_runs(runs, fan_in);
	}
}

/* Start a probe.  Starting a run ends it. */
void
sj_runs_find(SjRuns *runs, uint32 hash)
{
	runs->extra_reads += list_length(runs->runs) - 1;
	if (runs->extra_reads * MERGED_BYTES_PER_READ > runs->size)
	{
		runs->extra_reads = 0;
		merge_runs(runs, list_length(runs->runs));
	}
	runs->hash = hash;
	runs->next_run = 0;
}

static inline uint64
fence_after(const Run *run, int fence)
{
	return fence + 1 < run->nfences ? run->offsets[fence + 1] : run->size;
}

/* Go to where the probe's strings could begin, in the buffer if possible. */
static void
move_window(SjRuns *runs, const Run *run)
{
	SjFileWindow *window = &runs->window;
	uint64 buffered = window->offset - window->end;
	bool ascends = runs->hash > runs->probed_hash;
	int fence = 0;
	uint64 from;

	for (int count = run->nfences; count > 1; count -= count / 2)
		fence += run->hashes[fence + count / 2] <= runs->hash ? count / 2 : 0;
	from = run->offsets[fence];
	if (runs->probed == run && ascends)
		from = Max(from, buffered + window->start);

	if (runs->probed == run && from >= buffered && from <= window->offset)
	{
		window->start = from - buffered;
		if (ascends)
			window->limit = run->size;
		else
			window->limit = Max(window->offset, fence_after(run, fence));
	}
	else
		sj_window_open(window, run->file, from, fence_after(run, fence));
	runs->probed = run;
	runs->probed_hash = runs->hash;
}

/* The probe's next string, which lasts until the next call, or NULL. */
const char *
sj_runs_next(SjRuns *runs, SjStringHeader *header)
{
	for (;;)
	{
		uint32 hash;

		while (runs->next_run > 0 &&
			   peek_record(&runs->window, &hash, header) && hash <= runs->hash)
		{
			const char *record = take_record(&runs->window, *header);

			if (hash == runs->hash)
				return record + SJ_RUN_OVERHEAD;
		}
		if (runs->next_run == list_length(runs->runs))
			return NULL;
		move_window(runs, list_nth(runs->runs, runs->next_run++));
	}
}
