-- A subquery in a condition is not run for rows that a join drops anyway.
LOAD 'pg_semijoin';

SET jit = off;
SET max_parallel_workers_per_gather = 0;
CREATE SCHEMA late_subquery;
SET search_path = late_subquery, public;

CREATE TABLE spaces AS SELECT g AS id, g % 7 = 0 AS open FROM generate_series(1, 100) g;
CREATE TABLE phases AS SELECT g AS id, g > 1 AS finished FROM generate_series(1, 5) g;
CREATE TABLE tickets AS SELECT g AS id, 1 + g % 100 AS space, 1 + g / 100 % 5 AS phase FROM generate_series(1, 12000) g;
CREATE TABLE work AS SELECT 1 + g % 12000 AS ticket, g % 9 AS hours FROM generate_series(1, 20000) g;
CREATE INDEX ON tickets (space);
CREATE INDEX ON work (ticket);
CREATE SEQUENCE calls;
VACUUM ANALYZE spaces, phases, tickets, work;

-- How often the subquery's aggregate runs.
CREATE FUNCTION runs(query text, mode text DEFAULT NULL) RETURNS int LANGUAGE sql AS $$
  SELECT jsonb_path_query_first(plan_json(query, mode => mode),
                                'strict $.** ? (@."Parent Relationship" == "SubPlan")."Actual Loops"')::int
$$;
CREATE FUNCTION ticket_query(tail text DEFAULT '') RETURNS text LANGUAGE sql AS $$
  SELECT 'SELECT t.id FROM tickets t JOIN spaces s ON s.id = t.space
          WHERE (s.open OR s.id < 20) AND t.phase IN (SELECT id FROM phases WHERE NOT finished)
            AND (SELECT sum(hours) FROM work WHERE ticket = t.id) > 8 ' || tail
$$;

-- The rewrite.
SET pg_semijoin.rewrite_to_semijoin = force;
SELECT name, same_rows(query), plan_lines(query, 'Subquery Scan on late') AS late FROM (VALUES
  ('plain', ticket_query()),
  ('grouped', ticket_query('GROUP BY t.id, s.id HAVING count(*) > 0')),
  ('two', ticket_query('AND (t.phase = 0 OR EXISTS (SELECT FROM work WHERE ticket = t.id AND hours > t.phase))')),
  ('in ON', 'SELECT t.id FROM tickets t JOIN spaces s ON s.id = t.space AND (SELECT max(hours) FROM work WHERE ticket = t.id) > t.phase
             WHERE s.open'),
  ('beside a left join', 'SELECT t.id, p.id FROM spaces s, tickets t LEFT JOIN phases p ON p.id = t.id
                          WHERE s.id = t.space AND s.open AND (SELECT max(hours) FROM work WHERE ticket = t.id) > 7'),
  ('in a subquery', 'SELECT (SELECT count(*) FROM tickets t JOIN spaces s ON s.id = t.space
                             WHERE s.id = p.id AND (SELECT max(hours) FROM work WHERE ticket = t.id) > p.id) FROM phases p'),
  ('no join', 'SELECT id FROM tickets t WHERE (SELECT max(hours) FROM work WHERE ticket = t.id) > 7'),
  ('two tables', 'SELECT t.id FROM tickets t JOIN spaces s ON s.id = t.space
                  WHERE s.open AND (SELECT max(hours) FROM work WHERE ticket = t.id) > s.id'),
  ('locked', ticket_query('FOR UPDATE OF t')),
  ('volatile', ticket_query('AND nextval(''calls'') > 0')),
  ('it guards a division', 'SELECT t.id FROM tickets t JOIN phases p ON p.id = t.phase AND 1 / (t.id + p.id - 2) >= 0
                            WHERE NOT p.finished AND (SELECT sum(hours) FROM work WHERE ticket = t.id) > 8')
) cases(name, query);
SELECT runs(ticket_query(), 'off') > 2 * runs(ticket_query()) AS fewer_runs;

-- Unless forced, only after joins that cannot repeat rows, however few another is expected to have.
SET pg_semijoin.rewrite_to_semijoin = on;
CREATE TABLE keyed_spaces AS TABLE spaces;
CREATE UNIQUE INDEX ON keyed_spaces (id);
VACUUM ANALYZE keyed_spaces;
SELECT joined, same_rows(query), plan_lines(query, 'Subquery Scan on late') AS late
FROM unnest(ARRAY['spaces', 'keyed_spaces']) joined, replace(ticket_query(), 'JOIN spaces', 'JOIN ' || joined) query;
RESET pg_semijoin.rewrite_to_semijoin;

-- Without the rewrite, a join's keys are tested before the condition, also in an index scan.
SET enable_seqscan = off;
SET enable_mergejoin = off;
SET enable_nestloop = off;
SET pg_semijoin.join_filter = force;
SELECT same_rows(query), plan_lines(query, 'before its filter') AS filters, runs(query, 'off') AS stock, runs(query) AS ours
FROM (VALUES ('SELECT t.id FROM tickets t JOIN phases p ON p.id = t.phase AND NOT p.finished
               WHERE t.space < 4 AND (SELECT sum(hours) FROM work WHERE ticket = t.id) > 3')) cases(query);

-- So are those of a nested loop, once its lookup has them all.
RESET enable_nestloop;
SET enable_hashjoin = off;
SET enable_hashagg = off;
SET enable_sort = off;
SET pg_semijoin.subquery_lookup = force;
SELECT same_rows(query), runs(query, 'off') AS stock, runs(query) AS ours
FROM (VALUES ('SELECT t.id FROM spaces s JOIN tickets t ON t.space = s.id
               WHERE EXISTS (SELECT FROM phases p WHERE p.id = t.phase AND NOT p.finished) AND s.id < 4
                 AND (SELECT sum(hours) FROM work WHERE ticket = t.id) > 3')) cases(query);

SET client_min_messages = warning;
DROP SCHEMA late_subquery CASCADE;
