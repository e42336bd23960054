/*
 * witnesses.c
 *		Choosing the witness rows of a key.
 *
 * Witnesses are real right rows, and the whole residual is tested against
 * them, so one that is no help does no harm.  Each rule therefore starts from
 * the first row it sees, NULL or not, and trades up.
 */
#include "postgres.h"

#include "join/exec/witnesses.h"

/* The largest row that fits in a witness's place is stored just before it. */
#define CAPACITY(witness) (*(Size *) ((char *) (witness) -sj_witness_room(0)))

/* What place_for() returns, other than the index of a witness. */
#define NO_PLACE (-1)
#define NEW_BEST (-2) /* replace the second, which then becomes the first */

static inline int
witnesses_of(const SjRule *rule)
{
	return 1 << rule->ndistinct;
}

static SjField *
init_fields(List *specs)
{
	SjField *fields = palloc(list_length(specs) * sizeof(SjField));

	for (int i = 0; i < list_length(specs); i++)
		sj_field_init(&fields[i], list_nth(specs, i));
	return fields;
}

void
sj_summary_init(SjSummary *summary, List *rules, MemoryContext scratch)
{
	summary->nrules = list_length(rules);
	summary->rules = palloc(summary->nrules * sizeof(SjRule));
	summary->nwitnesses = 0;
	summary->scratch = scratch;

	for (int i = 0; i < summary->nrules; i++)
	{
		const SjRuleSpec *spec = list_nth(rules, i);
		List *order = spec->order;
		List *distinct = spec->distinct;

		Assert(list_length(distinct) <= (order != NIL ? 1 : 2));
		summary->rules[i] = (SjRule){list_length(order), list_length(distinct),
									 init_fields(order), init_fields(distinct)};
		summary->nwitnesses += witnesses_of(&summary->rules[i]);
	}
}

/* Does the current right row rank above the witness? */
static pg_attribute_always_inline bool
is_better(const SjRule *rule, const SjTuple *right, const SjRow *witness)
{
	for (int i = 0; i < rule->norder; i++)
	{
		const SjField *field = &rule->order[i];
		int order = sj_compare_merit(field, sj_tuple_point(field, right),
									 sj_row_point(field, right, witness));

		if (order != 0)
			return order > 0;
	}
	return false;
}

static pg_attribute_always_inline bool
has_value(const SjField *field, const SjTuple *layout, const SjRow *witness,
		  SjPoint value)
{
	return sj_compare_points(field, value,
							 sj_row_point(field, layout, witness)) == 0;
}

/* Do these NULLs make one of the rule's "<>" fail for every left row? */
static inline bool
never_differs(const SjRule *rule, const bool *nulls)
{
	for (int i = 0; i < rule->ndistinct; i++)
	{
		if (nulls[rule->distinct[i].column] && !rule->distinct[i].null_passes)
			return true;
	}
	return false;
}

static inline int
place_among_two(const SjRule *rule, SjRow **witnesses, const SjTuple *right)
{
	const SjField *field = &rule->distinct[0];
	bool best;

	if (witnesses[1] != NULL && !is_better(rule, right, witnesses[1]))
		return NO_PLACE;

	best = is_better(rule, right, witnesses[0]);
	if (has_value(field, right, witnesses[0], sj_tuple_point(field, right)))
		return best ? 0 : NO_PLACE;
	return best ? NEW_BEST : 1;
}

/*
 * For "c <> x AND d <> y": is there a y that rules out all witnesses that x
 * leaves, but not the current row?  Without an x, all are left.
 */
static bool
survives_alone(const SjRule *rule, SjRow **witnesses, int count,
			   const SjTuple *right, const SjPoint *x)
{
	const SjField *c = &rule->distinct[0];
	const SjField *d = &rule->distinct[1];
	const SjRow *first = NULL;

	for (int i = 0; i < count; i++)
	{
		if (x != NULL && has_value(c, right, witnesses[i], *x))
			continue;
		if (first == NULL)
			first = witnesses[i];
		else if (!has_value(d, right, witnesses[i],
							sj_row_point(d, right, first)))
			return false;
	}
	return first == NULL ||
		   !has_value(d, right, first, sj_tuple_point(d, right));
}

/*
 * Keep a row if it passes for some left row for which no witness does.  That
 * cannot happen a fifth time.  Give the row the matrix entry (c - x) * (d - y)
 * for each such (x, y): the matrix is triangular with no zero on its diagonal,
 * yet each of its rows is a combination of 1, x, y and x * y.
 */
static int
place_among_four(const SjRule *rule, SjRow **witnesses, const SjTuple *right)
{
	const SjField *c = &rule->distinct[0];
	SjPoint own = sj_tuple_point(c, right);
	int count = 1;

	if (witnesses[3] != NULL)
		return NO_PLACE;
	while (witnesses[count] != NULL)
		count++;

	for (int i = 0; i < count; i++)
	{
		SjPoint x = sj_row_point(c, right, witnesses[i]);

		if (sj_compare_points(c, x, own) != 0 &&
			survives_alone(rule, witnesses, count, right, &x))
			return count;
	}
	return survives_alone(rule, witnesses, count, right, NULL) ? count
															   : NO_PLACE;
}

/* Which of the rule's witnesses should the current right row become? */
static pg_attribute_always_inline int
place_for(const SjRule *rule, SjRow **witnesses, const SjTuple *right)
{
	if (witnesses[0] == NULL)
		return 0;
	if (rule->ndistinct == 0)
		return is_better(rule, right, witnesses[0]) ? 0 : NO_PLACE;

	if (never_differs(rule, right->nulls))
		return NO_PLACE;
	if (witnesses[1] == NULL &&
		never_differs(rule, sj_row_nulls(right, witnesses[0])))
		return 0;
	return rule->ndistinct == 1 ? place_among_two(rule, witnesses, right)
								: place_among_four(rule, witnesses, right);
}

static inline void
swap_first_two(SjRow **witnesses)
{
	SjRow *first = witnesses[0];

	witnesses[0] = witnesses[1];
	witnesses[1] = first;
}

/* Pack the current right row into sj_witness_room(size) bytes of memory. */
SjRow *
sj_witness_create(void *memory, const SjTuple *right, Size size, uint32 hash)
{
	SjRow *witness = (SjRow *) ((char *) memory + sj_witness_room(0));

	CAPACITY(witness) = size;
	sj_tuple_pack(right, witness, size, hash);
	return witness;
}

static bool
keep(SjTable *table, SjRow **witness, const SjTuple *right, uint32 hash,
	 bool must)
{
	Size size = sj_tuple_size(right);
	Size capacity = *witness != NULL ? CAPACITY(*witness) : 0;
	void *memory;

	if (*witness != NULL && size <= capacity)
	{
		sj_tuple_pack(right, *witness, size, hash);
		return true;
	}

	/* Outgrown memory is lost; doubling bounds the loss. */
	capacity = Max(size, 2 * capacity);
	memory = sj_table_alloc(table, sj_witness_room(capacity), must);
	if (memory == NULL)
		return false;

	*witness = sj_witness_create(memory, right, size, hash);
	CAPACITY(*witness) = capacity;
	return true;
}

/*
 * Account for the current right row in a key's witnesses, which are copies in
 * the table.  Returns false if it should have become one but there was no room.
 */
bool
sj_summary_add(const SjSummary *summary, SjTable *table, SjRow **witnesses,
			   const SjTuple *right, uint32 hash, bool must)
{
	MemoryContext old = MemoryContextSwitchTo(summary->scratch);
	bool kept = true;

	for (int i = 0; i < summary->nrules && kept; i++)
	{
		const SjRule *rule = &summary->rules[i];
		int place = place_for(rule, witnesses, right);

		if (place != NO_PLACE)
			kept = keep(table, &witnesses[place == NEW_BEST ? 1 : place], right,
						hash, must);
		if (place == NEW_BEST && kept)
			swap_first_two(witnesses);
		witnesses += witnesses_of(rule);
	}

	MemoryContextSwitchTo(old);
	return kept;
}

/*
 * Likewise for a packed row, which becomes the current one, and for witnesses
 * that only point to such rows.  Returns whether they changed.
 */
bool
sj_summary_refer(const SjSummary *summary, SjRow **witnesses, SjTuple *right,
				 SjRow *row)
{
	bool changed = false;

	Assert(CurrentMemoryContext == summary->scratch);
	sj_tuple_unpack(right, row);
	for (int i = 0; i < summary->nrules; i++)
	{
		const SjRule *rule = &summary->rules[i];
		int place = place_for(rule, witnesses, right);

		if (place == NEW_BEST)
			witnesses[1] = witnesses[0];
		if (place != NO_PLACE)
			witnesses[place == NEW_BEST ? 0 : place] = row;
		changed |= place != NO_PLACE;
		witnesses += witnesses_of(rule);
	}
	return changed;
}
