"""The data types of generated columns, each with its awkward values.

In the templates, @ stands for an operand and ? for an operator.
"""

from dataclasses import dataclass, field

from generator.tape import weighted


@dataclass(frozen=True, eq=False)
class Family:
    """Types that compare with each other."""

    types: tuple[str, ...]
    values: tuple[str, ...]
    # Makes a value from the integer @, for large tables.
    series: str
    # Values that only one of the types can hold.
    extremes: dict[str, tuple[str, ...]] = field(default_factory=dict)
    # Gives equal values one spelling; empty if they never have two.
    canonical: str = ""
    # Expressions that map equal values to equal values and cannot fail.
    transforms: tuple[str, ...] = ()
    # Additions and subtractions that overflow on an extreme.
    steps: tuple[str, ...] = ()
    # Other equalities and orders: the operator, and what follows the operand.
    dialects: tuple[tuple[str, str], ...] = ()
    collation: str = ""
    has_max: bool = True
    hashable: bool = True


def quoted(values: str) -> tuple[str, ...]:
    """Turn values separated by bars into SQL literals."""
    return tuple(f"'{value}'" for value in values.split("|"))


# One value has a long header, and two are compressed or stored out of line.
STRINGS = (
    *quoted("a|A|b|B|ab|aB||a |é|z"),
    "repeat('m', 200)",
    "repeat('xy', 1100)",
    "repeat('xY', 1100)",
)
MIXED_CASE = "CASE WHEN id % 2 = 0 THEN 'key' ELSE 'KEY' END || @"

INTEGER = Family(
    types=("int4", "int4", "int4", "int8", "int8", "int2", "whole"),
    values=quoted("0|1|2|3|4|5|-1|-2|63|64|32767|-32768"),
    series="@ - 100",
    extremes={
        "int4": quoted("65536|65537|2147483647|-2147483648"),
        "int8": quoted(
            "65537|4294967295|4294967296|4294967297|9223372036854775807|-9223372036854775808"
        ),
    },
    transforms=("(@ + 0)", "(@ % 3)", "(@ / 2)", "@::int8", "nullif(@, 1)", "stable_copy(@)"),
    steps=(" + 2::int2", " - 2::int2", " + 7::int4"),
)

# A month after January 30 at noon is later than a month after January 31.
TIME = Family(
    types=("date", "timestamp", "timestamptz"),
    values=quoted(
        "2000-01-01|2000-01-01 00:00:01|1999-12-31|2000-01-02|2000-01-30 12:00|2000-01-31"
        "|2000-02-29 06:00|infinity|-infinity"
    ),
    series="date '1999-06-01' + @",
    extremes=dict.fromkeys(("timestamp", "timestamptz"), quoted("294276-12-31 12:00")),
    transforms=("@::date",),
    steps=(" + interval '1 day'", " + interval '1 month'", " - interval '24 hours'"),
)

RANGE = Family(
    types=("int4range",),
    values=quoted("[1,2)|[1,3)|[2,4)|empty|[3,4)|(,2)|[1,)|(,)|[0,5)"),
    series="int4range(@, CASE WHEN id % 50 > 0 THEN @ + id % 4 END)",
    has_max=False,
)

OTHERS = {
    Family(
        types=("int4",),
        values=quoted("0|1|-1|2|-2|3|-3"),
        series="@ * (id % 2 * 2 - 1)",
        dialects=(("|?|", ""),),
    ): 3,
    Family(
        types=("numeric",),
        values=quoted("1|1.0|1.00|0|0.0|2|2.0|2.5|-1|NaN|Infinity"),
        series="round(@, id % 3)",
        canonical="trim_scale(@)",
        transforms=("round(@)", "(-@)"),
    ): 4,
    Family(
        types=("float8", "float4"),
        values=quoted("0|-0|1|1.5|0.1|NaN|-NaN|Infinity|-Infinity"),
        series="@ / 4.0",
        canonical="(@ + 0)",
        transforms=("(-@)",),
    ): 3,
    Family(
        types=("text", "varchar"),
        values=STRINGS,
        series="md5(@::text)",
        transforms=("lower(@)", "(@ || '')"),
        dialects=(("?", " COLLATE caseless"), ("?", " COLLATE english")),
    ): 4,
    Family(types=("name", "text"), values=quoted("a|A|b|ab||z"), series="'n' || @"): 1,
    Family(
        types=("text", "varchar"),
        values=STRINGS,
        series=MIXED_CASE,
        dialects=(("?", ' COLLATE "C"'), ("~?~", "")),
        collation=" COLLATE english",
    ): 2,
    Family(
        types=("text",),
        values=STRINGS,
        series=MIXED_CASE,
        canonical='lower(@ COLLATE "C")',
        dialects=(("?", ' COLLATE "C"'),),
        collation=" COLLATE caseless",
    ): 3,
    Family(
        types=("citext",),
        values=STRINGS,
        series=MIXED_CASE,
        canonical="lower(@)",
        dialects=(("OPERATOR(pg_catalog.?)", "::text"),),
    ): 2,
    Family(
        types=("bpchar", "char(4)"),
        values=quoted("a|a |a  | a|b|b || "),
        series="@::text",
        canonical="@::text",
    ): 2,
    TIME: 3,
    Family(
        types=("interval",),
        values=quoted("1 mon|30 days|720 hours|1 day|24 hours|25 hours|0|-1 day"),
        series="@ * interval '1 hour'",
        canonical="extract(epoch FROM @)",
    ): 2,
    Family(
        types=("uuid",),
        values=tuple(f"'{high:016x}{low:016x}'" for high in (0, 1, 1 << 63) for low in (0, 1)),
        series="md5(@::text)",
        has_max=False,
    ): 3,
    Family(types=("bool",), values=quoted("t|f"), series="@ % 2 = 0", has_max=False): 1,
    Family(
        types=("mood",),
        values=quoted("sad|calm|happy"),
        series="(enum_range(NULL::mood))[@ % 3 + 1]",
    ): 1,
    Family(
        types=("int[]",),
        values=quoted("{}|{1}|{NULL}|{1,NULL}|{1,2}|[0:1]={1,2}|{{1,2}}"),
        series="ARRAY[@, NULL]",
    ): 1,
    Family(
        types=("pair",),
        values=quoted("(,)|(1,)|(,1)|(1,1)|(1,1.0)|(1,2)|(2,1)"),
        series="ROW(@, NULL)",
        canonical="hash_record(@)",
        dialects=(("*?", ""),),
        has_max=False,
    ): 3,
    Family(
        types=("jsonb",),
        values=quoted('1|1.0|2|null|"a"|[1]|[1.0]|{}'),
        series="to_jsonb(@)",
        canonical="jsonb_hash(@)",
        has_max=False,
    ): 1,
    RANGE: 1,
    Family(
        types=("bytea",),
        values=quoted(r"|\x00|\x0000|\x01|\xff"),
        series="int4send(@)",
        has_max=False,
    ): 1,
    Family(types=("oid",), values=quoted("0|1|2|2147483648|4294967295"), series="@"): 1,
    Family(types=("money",), values=quoted("0|1|2|-1"), series="@", hashable=False): 1,
}

FAMILIES = weighted({INTEGER: 18, **OTHERS})
