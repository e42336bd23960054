/*
 * codec.c
 *		Storing a struct in a plan node's custom_private.
 *
 * The result is two flat lists, one of integers and one of Nodes, each in the
 * order in which the members are named.
 */
#include "postgres.h"

#include "nodes/codec.h"

struct SjCodec
{
	bool decoding;
	List *integers;
	List *nodes;
	int integers_read;
	int nodes_read;
};

/* Each of these four returns the value that the member is to have. */
int
sj_code_int(SjCodec *codec, int value)
{
	if (codec->decoding)
		return list_nth_int(codec->integers, codec->integers_read++);
	codec->integers = lappend_int(codec->integers, value);
	return value;
}

void *
sj_code_node(SjCodec *codec, void *node)
{
	if (codec->decoding)
		return list_nth(codec->nodes, codec->nodes_read++);
	codec->nodes = lappend(codec->nodes, node);
	return node;
}

Bitmapset *
sj_code_bitmapset(SjCodec *codec, Bitmapset *set)
{
	int count = sj_code_int(codec, bms_num_members(set));
	int member = -1;

	for (int i = 0; i < count; i++)
	{
		member = sj_code_int(codec, bms_next_member(set, member));
		set = bms_add_member(set, member);
	}
	return set;
}

List *
sj_code_structs(SjCodec *codec, List *structs, Size size, SjCodeMembers code)
{
	int count = sj_code_int(codec, list_length(structs));

	for (int i = 0; i < count; i++)
	{
		if (codec->decoding)
			structs = lappend(structs, palloc0(size));
		code(codec, list_nth(structs, i));
	}
	return structs;
}

List *
sj_encode(void *spec, SjCodeMembers code)
{
	SjCodec codec = {0};

	code(&codec, spec);
	return list_make2(codec.integers, codec.nodes);
}

/* The struct must be zeroed. */
void
sj_decode(List *encoded, void *spec, SjCodeMembers code)
{
	SjCodec codec = {.decoding = true,
					 .integers = linitial(encoded),
					 .nodes = lsecond(encoded)};

	code(&codec, spec);
	Assert(codec.integers_read == list_length(codec.integers));
	Assert(codec.nodes_read == list_length(codec.nodes));
}
