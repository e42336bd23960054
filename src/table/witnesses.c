/*
 * witnesses.c
 *		Choosing the witness rows of a key.
 *
 * Witnesses are real right rows, and the whole residual is tested against
 * them, so one that is no help does no harm.  Each rule therefore starts from
 * the first row it sees, NULL or not, and trades up.
 */
#include "postgres.h"

#include "table/witnesses.h"

/* The largest row that fits in a witness's place is stored just before it. */
#define CAPACITY(witness) (*(Size *) ((char *) (witness) -sj_witness_room(0)))

static inline int
witnesses_of(SjWitnessKind kind)
{
	return kind == SJ_WITNESS_ANY || kind == SJ_WITNESS_EXTREME ? 1 : 2;
}

static void
init_field(SjField *field, List *spec)
{
	Assert(list_length(spec) == SJ_FIELD_COUNT);
	field->column = (int) list_nth_oid(spec, SJ_FIELD_COLUMN);
	field->greatest = list_nth_oid(spec, SJ_FIELD_GREATEST) != 0;
	field->order.ssup_cxt = CurrentMemoryContext;
	field->order.ssup_collation = list_nth_oid(spec, SJ_FIELD_COLLATION);
	field->order.ssup_nulls_first = true;
	PrepareSortSupportFromOrderingOp(list_nth_oid(spec, SJ_FIELD_SORT_OPERATOR),
									 &field->order);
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
		List *spec = list_nth(rules, i);
		SjRule *rule = &summary->rules[i];

		rule->kind = (SjWitnessKind) intVal(linitial(spec));
		rule->nfields = list_length(spec) - 1;
		rule->fields = palloc0(rule->nfields * sizeof(SjField));
		for (int j = 0; j < rule->nfields; j++)
			init_field(&rule->fields[j], list_nth(spec, j + 1));
		summary->nwitnesses += witnesses_of(rule->kind);
	}
}

/* Positive if the current right row is more helpful than the witness. */
static inline int
compare(const SjRule *rule, const SjTuple *right, const SjRow *witness)
{
	for (int i = 0; i < rule->nfields; i++)
	{
		int column = rule->fields[i].column;
		int order = ApplySortComparator(
			right->values[column], right->nulls[column],
			sj_row_value(right, witness, column),
			sj_row_nulls(right, witness)[column], &rule->fields[i].order);

		if (order != 0)
			return order;
	}
	return 0;
}

/* Which of the rule's witnesses should the current right row become? */
static inline SjRow **
place_for(const SjRule *rule, SjRow **witnesses, const SjTuple *right)
{
	if (witnesses[0] == NULL)
		return &witnesses[0];
	if (rule->kind == SJ_WITNESS_ANY)
		return NULL;
	if (rule->kind == SJ_WITNESS_EXTREME)
		return compare(rule, right, witnesses[0]) > 0 ? &witnesses[0] : NULL;

	if (witnesses[1] != NULL)
		return NULL;
	if (rule->kind == SJ_WITNESS_TWO_VALUES)
	{
		int column = rule->fields[0].column;

		if (right->nulls[column])
			return NULL;
		if (sj_row_nulls(right, witnesses[0])[column])
			return &witnesses[0];
	}
	return compare(rule, right, witnesses[0]) != 0 ? &witnesses[1] : NULL;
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
 * Account for the current right row in the entry's witnesses.  Returns false
 * if it should have become one but there was no room.
 */
bool
sj_summary_add(const SjSummary *summary, SjTable *table, SjEntry *entry,
			   const SjTuple *right, uint32 hash, bool must)
{
	MemoryContext old = MemoryContextSwitchTo(summary->scratch);
	SjRow **witnesses = entry->witnesses;
	bool kept = true;

	for (int i = 0; i < summary->nrules && kept; i++)
	{
		const SjRule *rule = &summary->rules[i];
		SjRow **place = place_for(rule, witnesses, right);

		if (place != NULL)
			kept = keep(table, place, right, hash, must);
		witnesses += witnesses_of(rule->kind);
	}

	MemoryContextSwitchTo(old);
	return kept;
}
