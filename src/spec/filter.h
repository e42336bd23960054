/*
 * filter.h
 *		What a plan carries about its key filters.
 */
#ifndef SJ_SPEC_FILTER_H
#define SJ_SPEC_FILTER_H

/* Integers get a bitmap if it takes at most this many bits for each. */
#define SJ_BITMAP_BITS_PER_VALUE 128

#endif /* SJ_SPEC_FILTER_H */
