/*
 * temp_file.h
 *		Reading and writing a temporary file, directly or through a buffer.
 *
 * The server's BufFile has one buffer of BLCKSZ for each file, and moves that
 * much at a time.  A probe of sorted_runs.c needs about 512 bytes at a random
 * offset, and a block of store.c, which is already a buffer, has from 256 bytes
 * to 32 kB.
 */
#ifndef SJ_RUNTIME_TEMP_FILE_H
#define SJ_RUNTIME_TEMP_FILE_H

#include "storage/fd.h"

extern void sj_temp_file_write(File file, uint64 offset, char *data, Size size);
extern void sj_temp_file_read(File file, uint64 offset, char *data, Size size);

/* A buffer, and the part of a file that passes through it. */
typedef struct SjFileWindow
{
	File file;
	uint64 offset; /* of the next read or write */
	uint64 limit;  /* where reading stops */
	char *buffer;
	Size capacity;
	Size start; /* of the unread bytes */
	Size end;	/* of the unread or unwritten bytes */
} SjFileWindow;

extern void sj_window_init(SjFileWindow *window, Size capacity);
extern void sj_window_open(SjFileWindow *window, File file, uint64 offset,
						   uint64 limit);
extern bool sj_window_refill(SjFileWindow *window, Size size);
extern void sj_window_read(SjFileWindow *window, char *data, Size size);
extern void sj_window_flush(SjFileWindow *window, Size size);

/* The next unread bytes, or NULL at the limit.  They stay unread. */
static inline const char *
sj_window_peek(SjFileWindow *window, Size size)
{
	if (window->end - window->start < size && !sj_window_refill(window, size))
		return NULL;
	return window->buffer + window->start;
}

/* Where to put the next bytes to be written. */
static inline char *
sj_window_reserve(SjFileWindow *window, Size size)
{
	if (window->capacity - window->end < size)
		sj_window_flush(window, size);
	window->end += size;
	return window->buffer + window->end - size;
}

#endif /* SJ_RUNTIME_TEMP_FILE_H */
