/*
 * codec.h
 *		Storing a struct in a plan node's custom_private.
 *
 * Plans are copied, and written out for parallel workers, so custom_private may
 * hold only Nodes.  Each of our plan nodes has a struct, its "spec", and one
 * function that names the struct's members with the macros below.  The same
 * function encodes and decodes, so the two cannot disagree.
 */
#ifndef SJ_NODES_CODEC_H
#define SJ_NODES_CODEC_H

#include "nodes/bitmapset.h"
#include "nodes/pg_list.h"

typedef struct SjCodec SjCodec;
typedef void (*SjCodeMembers)(SjCodec *codec, void *spec);

/* An int, enum, Oid or bool. */
#define SJ_CODE_INT(codec, member)                                             \
	((member) = sj_code_int(codec, (int) (member)))

/* A Node, a List of Nodes or of integers, or NULL.  It is not copied. */
#define SJ_CODE_NODE(codec, member) ((member) = sj_code_node(codec, member))

#define SJ_CODE_BITMAPSET(codec, member)                                       \
	((member) = sj_code_bitmapset(codec, member))

/* A List of pointers to structs, whose members the function names. */
#define SJ_CODE_STRUCTS(codec, member, type, function)                         \
	((member) = sj_code_structs(codec, member, sizeof(type), function))

extern int sj_code_int(SjCodec *codec, int value);
extern void *sj_code_node(SjCodec *codec, void *node);
extern Bitmapset *sj_code_bitmapset(SjCodec *codec, Bitmapset *set);
extern List *sj_code_structs(SjCodec *codec, List *structs, Size size,
							 SjCodeMembers code);

extern List *sj_encode(void *spec, SjCodeMembers code);
extern void sj_decode(List *encoded, void *spec, SjCodeMembers code);

#endif /* SJ_NODES_CODEC_H */
