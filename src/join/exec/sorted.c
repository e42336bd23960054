/*
 * sorted.c
 *		Keeping all right rows of a key, and searching them.
 *
 * For "r.a < x AND C", sort a key's rows by a.  Whatever x is, the rows that
 * pass the comparison are then the first few.  So note at each row the
 * witnesses that C needs of the rows up to it, and a binary search for x finds
 * the only rows that have to be tested:
 *
 *		a			1	2	3	4	5		r.a < x AND r.b > y
 *		b			4	9	6	12	7
 *		steps		1	2		4			x = 4: test the row (2, 9)
 *
 * A row that changes the witnesses is a "step", and a key's steps are its
 * "stairs".  The other rows are never looked at again.
 *
 * If a key's rows do not fit in memory, a sample of them makes the steps.  The
 * witnesses still account for all rows, and leave undecided only the rows in
 * the gap between the last step that passes and the next; see split.c.
 */
#include "postgres.h"

#include "miscadmin.h"
#include "nodes/value.h"
#include "utils/memutils.h"

#include "common/compat.h"
#include "join/exec/sorted.h"

static inline int
compare_steps(const SjStairStep *a, const SjStairStep *b, const SjField *field)
{
	return sj_compare_merit(field, b->at, a->at);
}

#define ST_SORT sort_steps
#define ST_ELEMENT_TYPE SjStairStep
#define ST_COMPARE(a, b, field) compare_steps(a, b, field)
#define ST_COMPARE_ARG_TYPE const SjField
#define ST_CHECK_FOR_INTERRUPTS
#define ST_SCOPE static
#define ST_DEFINE
#include "lib/sort_template.h"

/* Are all points plain integers, such as timestamps, with no bound or NULL? */
static inline bool
compares_integers(const SjSearch *search)
{
	return search->right.width > 0 && search->left.width > 0 &&
		   search->right.kind == SJ_TAKE_VALUE &&
		   search->left.kind == SJ_TAKE_VALUE &&
		   !sj_search_has_open_ends(search);
}

/* For those, a number that is less for a point that passes more easily. */
static inline intptr_t
integer_rank(const SjField *field, SjPoint point)
{
	return (intptr_t) point.value ^ -(intptr_t) field->greatest;
}

static inline int
compare_integer_steps(const SjStairStep *a, const SjStairStep *b,
					  const SjField *field)
{
	intptr_t first = integer_rank(field, a->at);
	intptr_t second = integer_rank(field, b->at);

	return first < second ? -1 : first > second;
}

#define ST_SORT sort_integer_steps
#define ST_ELEMENT_TYPE SjStairStep
#define ST_COMPARE(a, b, field) compare_integer_steps(a, b, field)
#define ST_COMPARE_ARG_TYPE const SjField
#define ST_CHECK_FOR_INTERRUPTS
#define ST_SCOPE static
#define ST_DEFINE
#include "lib/sort_template.h"

SjSearch *
sj_search_create(const SjSearchSpec *spec, const SjSummary *summary)
{
	SjSearch *search = palloc(sizeof(SjSearch));

	Assert(summary->nwitnesses > 0);
	sj_field_init(&search->right, &spec->right);
	sj_field_init(&search->left, &spec->left);
	search->inclusive = spec->inclusive;
	search->summary = summary;
	return search;
}

static inline Size
witnesses_size(const SjSearch *search)
{
	return search->summary->nwitnesses * sizeof(SjRow *);
}

/* One more set of witnesses than there are steps. */
static inline Size
stairs_size(const SjSearch *search, Size nsteps)
{
	return MAXALIGN(offsetof(SjStairs, steps) + nsteps * sizeof(SjStairStep) +
					(nsteps + 1) * witnesses_size(search));
}

/* What sorting so many rows will ask of the table. */
static inline Size
room_to_sort(const SjSearch *search, Size count)
{
	return search != NULL && count > SJ_FEW_ROWS ? stairs_size(search, count)
												 : 0;
}

/* The memory that a row takes beyond its packed size. */
Size
sj_right_row_overhead(const SjSearch *search)
{
	return MAXALIGN(sizeof(SjRightRow)) + sizeof(SjStairStep) +
		   witnesses_size(search);
}

/* Is there a left row for which this row passes the sorted comparison? */
bool
sj_search_can_find(const SjSearch *search, const SjTuple *right)
{
	return !right->nulls[search->right.column] ||
		   !right->nulls[search->right.second_column] ||
		   sj_search_has_open_ends(search);
}

static bool
keep_row(const SjSearch *search, SjTable *table, SjEntry *entry,
		 const SjTuple *right, uint32 hash, bool must)
{
	Size size = sj_tuple_size(right);
	Size room = MAXALIGN(sizeof(SjRightRow)) + size;
	SjRightRows *rows;
	SjRightRow *row;

	if (entry == NULL)
	{
		if ((entry = sj_table_insert(table, hash, room, must)) == NULL)
			return false;
		row = sj_entry_extra(table, entry);
		entry->key = sj_right_row(row);
	}
	else
	{
		Size count = sj_right_rows(entry)->count;

		if (count == PG_UINT32_MAX - 1 ||
			(row = sj_table_alloc(table, room, must)) == NULL ||
			!sj_table_reserve(table,
							  room_to_sort(search, count + 1) -
								  room_to_sort(search, count),
							  must))
			return false;
	}

	rows = sj_right_rows(entry);
	Assert(!rows->sorted);
	sj_tuple_pack(right, sj_right_row(row), size, hash);
	row->next = rows->newest;
	rows->newest = row;
	rows->count++;
	return true;
}

/*
 * Add the current right row to an entry, or to a new one if that is NULL.
 * Without a search the rows stay a chain.  Returns false if there is no room.
 */
bool
sj_keep_right_row(const SjSearch *search, SjTable *table, SjEntry *entry,
				  SjTuple *right, uint32 hash, bool must)
{
	MemoryContext old;
	Datum *value;
	Datum stored;
	bool kept;

	Assert(search == NULL || sj_search_can_find(search, right));
	if (search == NULL || right->lengths[search->right.column] != -1 ||
		right->nulls[search->right.column])
		return keep_row(search, table, entry, right, hash, must);

	/* The value is compared many times, and a step may point into it. */
	old = MemoryContextSwitchTo(search->summary->scratch);
	value = &right->values[search->right.column];
	stored = *value;
	*value = PointerGetDatum(PG_DETOAST_DATUM(stored));
	kept = keep_row(search, table, entry, right, hash, must);
	*value = stored;
	MemoryContextSwitchTo(old);
	return kept;
}

/* Make a step of each of the entry's rows, with no witnesses yet. */
static SjStairs *
make_stairs(const SjSearch *search, SjTable *table, SjEntry *entry,
			const SjTuple *layout)
{
	SjRightRows *rows = sj_right_rows(entry);
	SjStairs *stairs;
	SjStairStep *step;
	bool backwards = !search->right.greatest;

	Assert(!rows->sorted && rows->count > 0);
	table->reserved -= room_to_sort(search, rows->count);
	stairs = sj_table_alloc(table, stairs_size(search, rows->count), true);
	stairs->nsteps = rows->count;
	stairs->witnesses = (SjRow **) (stairs->steps + rows->count);

	/* Rows that came in ascending order then need no sorting. */
	step = backwards ? &stairs->steps[rows->count - 1] : stairs->steps;
	for (SjRightRow *row = rows->newest; row != NULL; row = row->next)
	{
		CHECK_FOR_INTERRUPTS();
		step->row = sj_right_row(row);
		step->at = sj_row_point(&search->right, layout, step->row);
		step += backwards ? -1 : 1;
	}
	if (compares_integers(search))
		sort_integer_steps(stairs->steps, stairs->nsteps, &search->right);
	else
		sort_steps(stairs->steps, stairs->nsteps, &search->right);

	rows->stairs = stairs;
	rows->sorted = true;
	return stairs;
}

/* Turn an entry's chain into stairs.  This changes the current right row. */
void
sj_sort_rows(const SjSearch *search, SjTable *table, SjEntry *entry,
			 SjTuple *right)
{
	MemoryContext scratch = search->summary->scratch;
	MemoryContext old = MemoryContextSwitchTo(scratch);
	SjStairs *stairs = make_stairs(search, table, entry, right);
	int nwitnesses = search->summary->nwitnesses;
	SjRow **witnesses = stairs->witnesses;
	uint32 nkept = 0;

	memset(witnesses, 0, witnesses_size(search));
	for (uint32 i = 0; i < stairs->nsteps; i++)
	{
		CHECK_FOR_INTERRUPTS();
		if (!scratch->isReset)
			MemoryContextReset(scratch);
		if (!sj_summary_refer(search->summary, witnesses, right,
							  stairs->steps[i].row))
			continue;

		stairs->steps[nkept++] = stairs->steps[i];
		for (int j = 0; j < nwitnesses; j++)
			witnesses[nwitnesses + j] = witnesses[j];
		witnesses += nwitnesses;
	}

	stairs->nsteps = nkept;
	stairs->overall = witnesses;
	MemoryContextSwitchTo(old);
}

/* Does a step rank above a point, or else tie with it if inclusive? */
static pg_attribute_always_inline bool
is_before(const SjStairStep *step, const SjField *comparing, SjPoint point,
		  bool inclusive, bool integers)
{
	intptr_t rank = integer_rank(comparing, step->at);

	if (!integers)
		return sj_compare_merit(comparing, step->at, point) >= !inclusive;
	return inclusive ? rank <= integer_rank(comparing, point)
					 : rank < integer_rank(comparing, point);
}

/* Written so that the compiler needs no branch on a comparison's outcome. */
static pg_attribute_always_inline uint32
bisect(const SjStairs *stairs, const SjField *comparing, SjPoint point,
	   bool inclusive, bool integers)
{
	const SjStairStep *first = stairs->steps;
	uint32 count = stairs->nsteps;

	while (count > 1)
	{
		uint32 half = count / 2;
		uint32 before =
			is_before(&first[half], comparing, point, inclusive, integers);

		sj_prefetch(&first[half / 2]);
		sj_prefetch(&first[half + half / 2]);
		first += half & -before;
		count -= half;
	}
	return (uint32) (first - stairs->steps) +
		   is_before(first, comparing, point, inclusive, integers);
}

/* How many steps are before a point?  Constant flags make each loop tight. */
static uint32
steps_before(const SjSearch *search, const SjStairs *stairs,
			 const SjField *comparing, SjPoint point, bool inclusive)
{
	if (!compares_integers(search))
		return bisect(stairs, comparing, point, inclusive, false);
	return inclusive ? bisect(stairs, comparing, point, true, true)
					 : bisect(stairs, comparing, point, false, true);
}

/* How many of the steps pass the comparison with a left value? */
uint32
sj_steps_passing(const SjSearch *search, const SjStairs *stairs, SjPoint left)
{
	Assert(search->left.greatest == search->right.greatest);
	Assert(stairs->nsteps > 0);
	if (!sj_point_is_null(left))
		return steps_before(search, stairs, &search->left, left,
							search->inclusive);
	if (search->left.null_passes)
		return stairs->nsteps;

	/* Only the right NULLs pass, and they come first. */
	Assert(search->right.null_passes);
	return steps_before(search, stairs, &search->right,
						sj_value_point(&search->right, 0, true), true);
}

/* Make steps of an entry's rows, which are a sample of the key's. */
void
sj_sort_sample(const SjSearch *search, SjTable *table, SjEntry *entry,
			   const SjTuple *layout)
{
	MemoryContext old = MemoryContextSwitchTo(search->summary->scratch);
	SjStairs *stairs = make_stairs(search, table, entry, layout);

	memset(stairs->witnesses, 0,
		   ((Size) stairs->nsteps + 1) * witnesses_size(search));
	stairs->overall = sj_step_witnesses(search, stairs, stairs->nsteps);
	MemoryContextSwitchTo(old);
}

/*
 * Account for the current right row in the witnesses of the first step that it
 * does not rank below.  Returns the number of steps before it, or SJ_NO_GAP if
 * it ties with a step, whose witnesses then always stand for it.
 */
int
sj_place_in_sample(const SjSearch *search, SjTable *table, SjEntry *entry,
				   const SjTuple *right, uint32 hash)
{
	MemoryContext old = MemoryContextSwitchTo(search->summary->scratch);
	const SjStairs *stairs = sj_right_rows(entry)->stairs;
	SjPoint point = sj_tuple_point(&search->right, right);
	uint32 gap = steps_before(search, stairs, &search->right, point, false);
	bool ties =
		gap < stairs->nsteps &&
		sj_compare_points(&search->right, stairs->steps[gap].at, point) == 0;

	Assert(sj_right_rows(entry)->sorted);
	sj_summary_add(search->summary, table,
				   sj_step_witnesses(search, stairs, gap), right, hash, true);
	MemoryContextSwitchTo(old);
	return ties ? SJ_NO_GAP : (int) gap;
}

/* Once all rows are placed, let each step stand for the earlier ones too. */
void
sj_finish_sample(const SjSearch *search, SjEntry *entry, SjTuple *right)
{
	MemoryContext old = MemoryContextSwitchTo(search->summary->scratch);
	const SjStairs *stairs = sj_right_rows(entry)->stairs;

	for (uint32 step = 0; step < stairs->nsteps; step++)
	{
		SjRow **earlier = sj_step_witnesses(search, stairs, step);

		for (int i = 0; i < search->summary->nwitnesses; i++)
		{
			if (earlier[i] != NULL)
				sj_summary_refer(search->summary,
								 sj_step_witnesses(search, stairs, step + 1),
								 right, earlier[i]);
		}
	}
	MemoryContextSwitchTo(old);
}
