-- A statement that another extension plans is not rewritten.  Others still are.
CREATE TABLE distributed AS TABLE r;
ANALYZE distributed;
SET pg_semijoin.mode = force;

SELECT same_rows(query), plan_lines(query, 'Coordinator') AS theirs, plan_lines(query, 'Rewritten') AS rewritten,
       (SELECT string_agg(DISTINCT reason, ', ') FROM pg_semijoin_explain(query) WHERE feature ~ '^rewrite') AS reasons
FROM (VALUES
  ('SELECT id FROM l WHERE k NOT IN (SELECT k FROM distributed)'),
  ('SELECT DISTINCT l.id FROM l JOIN distributed ON distributed.k = l.k'),
  ('SELECT DISTINCT b.k FROM distributed JOIN distributed b ON distributed.k = b.k AND distributed.v <> b.v'),
  ('SELECT id FROM l WHERE k NOT IN (SELECT k FROM r)')
) q(query);

-- This is what the rewrite would have run into.
SELECT id FROM l WHERE NOT EXISTS (SELECT FROM distributed WHERE distributed.k = l.k);
