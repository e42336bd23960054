-- The tables and helpers of test/clock/suite.
CREATE FUNCTION slow(value int, nanoseconds int) RETURNS int LANGUAGE c IMMUTABLE STRICT LEAKPROOF AS 'slow_clock';
CREATE FUNCTION slow_clock() RETURNS float8 LANGUAGE c AS 'slow_clock';

CREATE TABLE plain AS SELECT g AS id, g % 2000 AS k, g % 97 AS v FROM generate_series(1, 20000) g;
CREATE TABLE indexed AS TABLE plain;
CREATE INDEX ON indexed (k);
CREATE UNIQUE INDEX ON indexed (id);
CREATE TABLE ranged AS SELECT g % 2000 AS k, g AS v FROM generate_series(1, 20000) g;
CREATE INDEX ON ranged (k, slow(v, 30000));
CREATE TABLE padded AS SELECT g AS id, g % 1000 AS k, repeat('x', 400) AS pad FROM generate_series(1, 12000) g;
CREATE INDEX ON padded (id);
CREATE TABLE lopsided (part int, id int) PARTITION BY LIST (part);
SELECT format('CREATE TABLE lopsided_%s PARTITION OF lopsided FOR VALUES IN (%1$s)', g) FROM generate_series(1, 10) g \gexec
INSERT INTO lopsided SELECT 1, g FROM generate_series(1, 20000) g;
VACUUM ANALYZE;

CREATE FUNCTION time_under(query text, mode text) RETURNS float8 LANGUAGE plpgsql AS $$
DECLARE
  began float8 := slow_clock();
BEGIN
  PERFORM rows_under(query, mode);
  RETURN slow_clock() - began;
END $$;

CREATE FUNCTION total(plan jsonb, counter text) RETURNS bigint LANGUAGE sql AS $$
  SELECT coalesce(sum(value::bigint), 0) FROM plan_values(plan, counter) value
$$;

-- The first runs fill the catalog caches.  The ratio is our time over stock's.
CREATE FUNCTION measured(query text)
RETURNS TABLE (same_rows text, ratio float8, builds bigint, built_at bigint, rows_read bigint, probes bigint,
               index_probes bigint, hashed_at bigint, hits bigint, cache_kb bigint)
LANGUAGE plpgsql AS $$
DECLARE
  plan jsonb;
BEGIN
  same_rows := same_rows(query);
  ratio := time_under(query, NULL) / time_under(query, 'off');
  plan := plan_json(query);
  RETURN QUERY SELECT same_rows, ratio, total(plan, 'Builds'), total(plan, 'Built At Run'), total(plan, 'Rows Read'),
    total(plan, 'Probes'), total(plan, 'Index Probes'), total(plan, 'Hashed At Run'), total(plan, 'Cache Hits'),
    jsonb_path_query_first(plan, 'strict $.** ? (exists(@."Cache Key"))."Peak Memory Usage"')::bigint;
END $$;

-- Stock's plan is not run, since it is quadratic.
CREATE FUNCTION jit_level(query text, mode text) RETURNS text LANGUAGE sql AS $$
  SELECT CASE plan #>> '{0, JIT, Options, Optimization}' WHEN 'true' THEN 'optimized' WHEN 'false' THEN 'plain' ELSE 'none' END
  FROM plan_json(query, CASE WHEN mode = 'off' THEN 'COSTS' ELSE 'ANALYZE' END, mode) plan
$$;
