/*
 * memcheck.h
 *		Lets AddressSanitizer see inside PostgreSQL's memory contexts.
 *
 * To AddressSanitizer a memory context is a few large blocks, so it would miss
 * an overrun or a use after pfree().  Built with USE_VALGRIND, the server
 * reports each chunk, and each pin of a shared buffer, through these macros.
 */
#ifndef SJ_MEMCHECK_H
#define SJ_MEMCHECK_H

#include <sanitizer/asan_interface.h>

#define VALGRIND_MAKE_MEM_NOACCESS ASAN_POISON_MEMORY_REGION
#define VALGRIND_MAKE_MEM_UNDEFINED ASAN_UNPOISON_MEMORY_REGION
#define VALGRIND_MAKE_MEM_DEFINED ASAN_UNPOISON_MEMORY_REGION
#define VALGRIND_MEMPOOL_ALLOC(pool, chunk, size)                              \
	ASAN_UNPOISON_MEMORY_REGION(chunk, size)

/* A server with assertions wipes what it frees, and marks it as it does so. */
#define VALGRIND_MEMPOOL_FREE(...) ((void) 0)
#define VALGRIND_MEMPOOL_CHANGE(...) ((void) 0)
#define VALGRIND_MEMPOOL_TRIM(...) ((void) 0)
#define VALGRIND_CREATE_MEMPOOL(...) ((void) 0)
#define VALGRIND_DESTROY_MEMPOOL(...) ((void) 0)

#define VALGRIND_CHECK_MEM_IS_DEFINED(...) ((void) 0)
#define VALGRIND_PRINTF(...) ((void) 0)
#define VALGRIND_COUNT_ERRORS 0

#endif /* SJ_MEMCHECK_H */
