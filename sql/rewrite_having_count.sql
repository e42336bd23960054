-- A left join whose matches are only counted against zero is a semi or anti join.
\set regress `echo "$SJ_ROOT"`/test/regress
\i :regress/rewrite.sql

CREATE FUNCTION having_(condition text, keys text DEFAULT 'o.id') RETURNS text LANGUAGE sql AS $$
  SELECT try(format('SELECT %s FROM o LEFT JOIN t ON t.k = o.k GROUP BY %1$s HAVING %s', keys, condition))
$$;
SELECT condition, having_(condition)
FROM unnest(ARRAY['count(t.id) = 0', 'count(t.id) > 0', '1 <= count(t.id)', 'count(t.id) < 1', 'NOT count(t.id) = 0',
                  'count(t.v) = 0', 'count(DISTINCT t.v) > 0', 'count(t.id) FILTER (WHERE t.w > o.k) > 0',
                  'count(t.id) > 0 AND max(o.v) > 5']) condition;
SELECT try('SELECT o.*, count(t.id) FROM o LEFT JOIN t USING (k) GROUP BY o.id HAVING count(t.id) = 0');
SELECT try('SELECT o.id FROM o LEFT JOIN t USING (k) LEFT JOIN codes c ON c.id = o.k
            GROUP BY o.id HAVING count(t.v) > 0 AND count(c.id) = 0');

-- A driver may send the zero as a parameter.  Only a plan for that value may rely on it.
SET LOCAL pg_semijoin.mode = force;
PREPARE counted (int2) AS
  SELECT count(*) FROM (SELECT FROM o LEFT JOIN t USING (k) GROUP BY o.id HAVING count(t.id) > $1::int) s;
SELECT n, plan_lines(format('EXECUTE counted (%s)', n), 'Rewritten') FROM generate_series(0, 1) n;
EXECUTE counted (0);
SET LOCAL plan_cache_mode = force_generic_plan;
EXECUTE counted (0);
EXECUTE counted (2);
RESET plan_cache_mode;
DEALLOCATE counted;

-- The count matters, or the groups are not the left rows.
SELECT condition, having_(condition)
FROM unnest(ARRAY['count(t.id) > 1', 'count(*) > 0', 'count(t.id) > 0 AND count(*) > 1', 'count(t.id) = 0 OR o.v = 10',
                  'count(t.id) > 0 AND max(t.v) > 10', 'count(t.id) FILTER (WHERE 10 / t.v > 0) > 0']) condition;
SELECT try('SELECT o.id, count(t.id) FROM o LEFT JOIN t USING (k) GROUP BY o.id HAVING count(t.id) > 0');
SELECT having_('count(t.v) = 0', 'o.v');
SELECT try('SELECT o.id FROM o LEFT JOIN t USING (k) GROUP BY ROLLUP (o.id) HAVING count(t.id) = 0');

ROLLBACK;
