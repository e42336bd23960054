/*
 * run_file.c
 *		Buffered reading and writing of a temporary file.
 */
#include "postgres.h"

#include "executor/instrument.h"
#include "miscadmin.h"
#include "storage/bufmgr.h"
#include "utils/wait_event.h"

#include "common/compat.h"
#include "runtime/run_file.h"

void
sj_window_init(SjFileWindow *window, Size capacity)
{
	*window = (SjFileWindow){.buffer = palloc(capacity), .capacity = capacity};
}

void
sj_window_open(SjFileWindow *window, File file, uint64 offset, uint64 limit)
{
	window->file = file;
	window->offset = offset;
	window->limit = limit;
	window->start = window->end = 0;
}

static void
widen(SjFileWindow *window, Size size)
{
	if (size <= window->capacity)
		return;
	window->buffer = repalloc(window->buffer, size);
	window->capacity = size;
}

static instr_time
io_clock(void)
{
	instr_time now;

	INSTR_TIME_SET_ZERO(now);
	if (track_io_timing)
		INSTR_TIME_SET_CURRENT(now);
	return now;
}

static void
transfer(SjFileWindow *window, char *data, Size size, bool writing)
{
	int64 blocks = (int64) ((size + BLCKSZ - 1) / BLCKSZ);
	instr_time start = io_clock();
	instr_time elapsed;

	while (size > 0)
	{
		off_t offset = (off_t) window->offset;
		int done;

		CHECK_FOR_INTERRUPTS();
		done = (int) (writing ? FileWrite(window->file, data, (int) size,
										  offset, WAIT_EVENT_BUFFILE_WRITE)
							  : FileRead(window->file, data, (int) size, offset,
										 WAIT_EVENT_BUFFILE_READ));
		if (done <= 0)
			ereport(ERROR,
					(errcode_for_file_access(),
					 writing ? errmsg("could not write to file \"%s\": %m",
									  FilePathName(window->file))
							 : errmsg("could not read file \"%s\": %m",
									  FilePathName(window->file))));
		data += done;
		size -= done;
		window->offset += done;
	}

	elapsed = io_clock();
	INSTR_TIME_SUBTRACT(elapsed, start);
	if (writing)
	{
		pgBufferUsage.temp_blks_written += blocks;
		sj_add_temp_io_time(temp_blk_write_time, elapsed);
	}
	else
	{
		pgBufferUsage.temp_blks_read += blocks;
		sj_add_temp_io_time(temp_blk_read_time, elapsed);
	}
}

/* Read on, so that this many unread bytes are in the buffer. */
bool
sj_window_refill(SjFileWindow *window, Size size)
{
	Size unread = window->end - window->start;
	Size more;

	if (window->offset == window->limit)
		return false;

	memmove(window->buffer, window->buffer + window->start, unread);
	widen(window, size);
	more = Min(window->capacity - unread, window->limit - window->offset);
	transfer(window, window->buffer + unread, more, false);
	window->start = 0;
	window->end = unread + more;
	Assert(window->end >= size);
	return true;
}

/* Write the buffer out, and leave room for this many bytes. */
void
sj_window_flush(SjFileWindow *window, Size size)
{
	transfer(window, window->buffer, window->end, true);
	window->end = 0;
	widen(window, size);
}
