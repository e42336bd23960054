-- A precheck refuses exactly the rows on which the server raises an error.
\set regress `echo "$SJ_ROOT"`/test/regress
\i :regress/join.sql
SET pg_semijoin.build_left = off;

-- Values at and near the ends of each type.  Those that this version cannot read are left out.
CREATE FUNCTION works(statement text) RETURNS boolean LANGUAGE plpgsql AS $$
BEGIN
  EXECUTE statement;
  RETURN true;
EXCEPTION WHEN data_exception OR syntax_error THEN
  RETURN false;
END $$;
CREATE OPERATOR @@@ (LEFTARG = text, RIGHTARG = timestamp, FUNCTION = date_trunc);
CREATE TYPE vectors AS RANGE (subtype = oidvector);
CREATE TABLE samples AS
SELECT type, value FROM (VALUES
  ('int2', '{0, -1, 2, 32767, -32768}'::text[]),
  ('int4', '{0, 1, -1, 2, 178956971, 306783379, 2147483646, 2147483647, -2147483648}'),
  ('int8', '{0, -1, 2, 2147483648, 9223372036854775807, -9223372036854775808}'),
  ('float4', '{0, -1, 0.5, 1e-45, 1e20, 3.4e38, -3.4e38, NaN, Infinity}'),
  ('float8', '{0, -1, 0.5, 5e-324, 2147483647.5, -2147483648.5, 9.3e12, 1.7e308, -1.7e308, NaN, Infinity}'),
  ('numeric', '{0, -1, 0.1, 1e-16000, 9e131071, -9e131071, NaN, Infinity}'),
  ('boolean', '{true, false}'),
  ('oidvector', '{1 2, 3}'),
  ('time', '{00:00, 23:59:59, 24:00}'),
  ('date', '{2020-01-31, 4714-11-24 BC, 4714-11-25 BC, 294276-12-31, 294277-01-01, 5874897-12-30, 5874897-12-31, infinity, -infinity}'),
  ('timestamp', '{2020-01-31, 4714-11-24 BC, 4714-11-24 12:00 BC, 4714-12-24 BC, 4713-01-01 BC, 4650-01-01 BC, 294276-11-30 23:00,
                  294276-12-30 23:30, 294276-12-31 12:30, 294276-12-31 23:59:59.999999, infinity, -infinity}'),
  ('timestamptz', '{2020-01-31 00:00+0, 4714-11-24 00:00+0 BC, 4714-11-24 12:00+0 BC, 4714-12-24 00:00+0 BC, 4713-01-01 00:00+0 BC,
                    294276-11-30 20:00+0, 294276-12-30 23:30+0, 294276-12-31 12:30+0, 294276-12-31 23:59:59+0, infinity, -infinity}'),
  ('interval', '{0, 1 us, 1 day, 1 mon, 1 mon -40 days, -1 day +30 hours, 400 years, 292256 years 11 mons, 292257 years, 2458879 days,
                 2147483647 mons, -2147483648 days, 2147483647 hours, -2147483647 hours, infinity, -infinity,
                 -2147483647 mons -2147483647 days -9223372036854775807 us}'),
  ('text', '{"[]", "[)", "(]", "()", "[", 1.5 days, 01:00:00, P1Y2M, 1 day ago, n/a, "", infinity, 178956971 years, 306783379 weeks}')
) s (type, list), unnest(list || '{NULL}') value
WHERE works(format('SELECT %L::%s', value, type));

-- The join computes the operand for every right row.  No left row has their key, so it tests none of them.
CREATE FUNCTION exact(operand text, VARIADIC types text[]) RETURNS text LANGUAGE plpgsql AS $$
DECLARE
  query text := format('SELECT FROM l WHERE NOT EXISTS (SELECT FROM r WHERE r.k = l.k AND (%s) > l.x)', operand);
  failing int;
  refused int;
BEGIN
  EXECUTE (SELECT format('CREATE TEMP TABLE r AS SELECT row_number() OVER () AS id, 0 AS k, * FROM %s',
                         string_agg(format('(SELECT value::%s AS %s FROM samples WHERE type = %1$L) %2$s', type, chr(96 + n::int)), ', '))
           FROM unnest(types) WITH ORDINALITY t (type, n));
  EXECUTE format('CREATE TEMP TABLE l AS SELECT 1 AS k, x FROM generate_series(1, 2000) LEFT JOIN (SELECT %s AS x FROM r LIMIT 0) s ON true', operand);
  ANALYZE l, r;
  failing := count(*) FROM r WHERE NOT works(format('SELECT %s FROM r WHERE id = %s', operand, id));
  refused := plan_property(query, 'Right Rows Tested Pairwise');
  DROP TABLE l, r;
  RETURN CASE WHEN refused IS NULL THEN 'left to stock' WHEN refused = failing THEN 'exact'
              ELSE format('%s refused, but %s fail', refused, failing) END;
END $$;

SELECT result, count(*) FROM (
  SELECT exact(format('a %s b', op), a, b)
  FROM (VALUES ('int2', 'int2'), ('int4', 'int4'), ('int8', 'int8'), ('int2', 'int8'), ('int8', 'int4'),
               ('float4', 'float4'), ('float8', 'float8'), ('float4', 'float8'), ('numeric', 'numeric')) t (a, b),
       unnest('{+, -, *, /}'::text[]) op
) s (result) GROUP BY result;

SELECT operand, types, exact(operand, VARIADIC types) FROM (VALUES
  ('a % b', '{int4, int4}'::text[]), ('-a', '{int8}'), ('abs(a)', '{int2}'), ('a::int4', '{int8}'),
  ('a + b', '{date, int4}'), ('a - b', '{date, int4}'), ('a - b', '{date, date}'), ('a + b', '{date, time}'),
  ('a + b', '{date, interval}'), ('a + b', '{timestamp, interval}'), ('a - b', '{timestamp, interval}'),
  ('a - b', '{timestamp, timestamp}'), ('a + b', '{interval, interval}'), ('a - b', '{interval, interval}'),
  ('a - b', '{time, interval}'), ('a::timestamp', '{date}'), ('a::time', '{timestamp}'), ('a::interval', '{text}'),
  ('a * b', '{interval, int4}'), ('a * 3', '{interval}'),
  ($$a * interval '1 day'$$, '{float8}'), ($$a * interval '1 mon'$$, '{float8}'), ($$interval '1 s' * a$$, '{float8}'),
  ('make_interval(a, b)', '{int4, int4}'), ('make_interval(weeks => a, days => b)', '{int4, int4}'),
  ('make_interval(hours => a, secs => b)', '{int4, float8}'),
  ($$date_trunc('week', a)$$, '{timestamp}'), ($$date_trunc('Century', a)$$, '{timestamp}'),
  ($$a AT TIME ZONE 'Australia/Sydney'$$, '{timestamp}'), ($$a AT TIME ZONE 'America/New_York'$$, '{timestamptz}'),
  ('lower(int4range(a, b))', '{int4, int4}'), ($$lower(int8range(a, b, '(]'))$$, '{int8, int8}'),
  ($$lower(daterange(a, b, '[]'))$$, '{date, date}'), ('lower(int4range(a, a, b))', '{int4, text}'),
  ('lower(tsrange(a, b))', '{timestamp, timestamp}'),
  -- A call that is not reached does not fail.
  ('coalesce(a, b + 1, b - 1)', '{int2, int4}'), ('CASE WHEN a THEN b + 1 WHEN b - 1 > 0 THEN 1 ELSE 1 / b END', '{boolean, int4}'),
  ('(a AND b + 1 > 0)::int', '{boolean, int4}'), ('(a OR b + 1 > 0)::int', '{boolean, int4}'),
  -- No precheck can judge these.
  ('a * b', '{interval, float8}'), ('date_trunc(a, b)', '{text, timestamp}'), ('((a, b + 1) > (1, 1))::int', '{int4, int4}'),
  ('isempty(vectors(a, b))::int', '{oidvector, oidvector}')
) t (operand, types);

-- What depends on the time zone, east and west of Greenwich
SELECT result, count(*) FROM (
  SELECT CASE WHEN set_config('timezone', zone, true) <> '' THEN exact(operand, VARIADIC types) END
  FROM unnest('{Australia/Sydney, America/New_York}'::text[]) zone, (VALUES
    ('a + b', '{timestamptz, interval}'::text[]), ('a - b', '{timestamptz, interval}'),
    ('a::timestamptz', '{date}'), ('a::timestamptz', '{timestamp}'), ('a::timestamp', '{timestamptz}'), ('a::date', '{timestamptz}'),
    ($$date_trunc('day', a)$$, '{timestamptz}'), ($$date_trunc('week', a)$$, '{timestamptz}'), ($$date_trunc('year', a)$$, '{timestamptz}'),
    -- The first timestamptz may fall on a day that is no valid date.
    ('a::date + b', '{timestamptz, interval}'), ('extract(year FROM a::date::timestamp)', '{timestamptz}'),
    ('a::date::timestamp::time', '{timestamptz}'), ($$date_trunc('day', a::date::timestamp)$$, '{timestamptz}'),
    ($$a::date::timestamp AT TIME ZONE 'UTC'$$, '{timestamptz}'), ('a::date::timestamp::timestamptz', '{timestamptz}'),
    ('a::date::timestamptz', '{timestamptz}'), ('extract(epoch FROM a::date::timestamp)', '{timestamptz}'),
    ('a::date::timestamp::date', '{timestamptz}'), ($$'day' @@@ a$$, '{timestamp}'),
    ('extract(epoch FROM a)', '{timestamptz}'), ('extract(week FROM a)', '{timestamptz}'), ($$date_part('doy', a)$$, '{timestamptz}')
  ) t (operand, types)
) s (result) GROUP BY result;

-- A zone may be days behind UTC.
SET timezone = 'XXX+100';
SELECT exact('a + b', 'timestamptz', 'interval');
RESET timezone;

\i :regress/end.sql
