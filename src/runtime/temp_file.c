/*
 * temp_file.c
 *		Reading and writing a temporary file, directly or through a buffer.
 */
#include "postgres.h"

#include "executor/instrument.h"
#include "miscadmin.h"
#include "storage/bufmgr.h"
#include "utils/wait_event.h"

#include "common/compat.h"
#include "runtime/temp_file.h"

/* The clock if track_io_timing is on, and otherwise zero. */
static instr_time
io_clock(void)
{
	instr_time now;

	INSTR_TIME_SET_ZERO(now);
	if (track_io_timing)
		INSTR_TIME_SET_CURRENT(now);
	return now;
}

/* Move all of the bytes, and return the time that took. */
static instr_time
transfer(File file, uint64 offset, char *data, Size size, bool writing)
{
	instr_time start = io_clock();
	instr_time elapsed;

	while (size > 0)
	{
		int done;

		CHECK_FOR_INTERRUPTS();
		done =
			(int) (writing ? FileWrite(file, data, (int) size, (off_t) offset,
									   WAIT_EVENT_BUFFILE_WRITE)
						   : FileRead(file, data, (int) size, (off_t) offset,
									  WAIT_EVENT_BUFFILE_READ));
		if (done == 0 && !writing)
			ereport(ERROR, (errcode(ERRCODE_DATA_CORRUPTED),
							errmsg("unexpected end of temporary file \"%s\"",
								   FilePathName(file))));
		if (done <= 0)
			ereport(ERROR,
					(errcode_for_file_access(),
					 writing ? errmsg("could not write to file \"%s\": %m",
									  FilePathName(file))
							 : errmsg("could not read file \"%s\": %m",
									  FilePathName(file))));
		data += done;
		size -= done;
		offset += done;
	}

	elapsed = io_clock();
	INSTR_TIME_SUBTRACT(elapsed, start);
	return elapsed;
}

/*
 * For EXPLAIN (BUFFERS), count the blocks that begin in a part of a file.  Many
 * small transfers then add up to the blocks that they fill.
 */
static int64
blocks_in(uint64 offset, Size size)
{
	return (int64) ((offset + size + BLCKSZ - 1) / BLCKSZ -
					(offset + BLCKSZ - 1) / BLCKSZ);
}

void
sj_temp_file_write(File file, uint64 offset, char *data, Size size)
{
	instr_time elapsed = transfer(file, offset, data, size, true);

	pgBufferUsage.temp_blks_written += blocks_in(offset, size);
	sj_add_temp_io_time(temp_blk_write_time, elapsed);
}

void
sj_temp_file_read(File file, uint64 offset, char *data, Size size)
{
	instr_time elapsed = transfer(file, offset, data, size, false);

	pgBufferUsage.temp_blks_read += blocks_in(offset, size);
	sj_add_temp_io_time(temp_blk_read_time, elapsed);
}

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
	sj_temp_file_read(window->file, window->offset, window->buffer + unread,
					  more);
	window->offset += more;
	window->start = 0;
	window->end = unread + more;
	Assert(window->end >= size);
	return true;
}

/* Take the next bytes, of which those beyond the buffer go past it. */
void
sj_window_read(SjFileWindow *window, char *data, Size size)
{
	Size buffered = Min(window->end - window->start, size);

	memcpy(data, window->buffer + window->start, buffered);
	window->start += buffered;
	sj_temp_file_read(window->file, window->offset, data + buffered,
					  size - buffered);
	window->offset += size - buffered;
}

/* Write the buffer out, and leave room for this many bytes. */
void
sj_window_flush(SjFileWindow *window, Size size)
{
	sj_temp_file_write(window->file, window->offset, window->buffer,
					   window->end);
	window->offset += window->end;
	window->end = 0;
	widen(window, size);
}
