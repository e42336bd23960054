-- Prepared statements and PL/pgSQL reuse a plan, with new parameters and new data.
SET pg_semijoin.mode = force;
SET plan_cache_mode = force_generic_plan;

PREPARE better(int) AS
  SELECT array_agg(id ORDER BY id) FROM l
  WHERE EXISTS (SELECT FROM r WHERE r.k = l.k AND r.v > l.v AND r.id > $1);
SELECT plan_lines('EXECUTE better(0)', 'Witnesses') AS applied;
EXECUTE better(0);
EXECUTE better(6);
EXECUTE better(NULL);

-- A plan that relies on NOT NULL goes when the constraint does.
PREPARE unlisted AS SELECT array_agg(id ORDER BY id) FROM l WHERE id NOT IN (SELECT k FROM r);
PREPARE unmatched AS SELECT array_agg(l.id ORDER BY l.id) FROM l LEFT JOIN r ON r.k = l.k WHERE r.id IS NULL;
SELECT plan_lines('EXECUTE unlisted', 'SemiJoin') AS applied, plan_lines('EXECUTE unlisted', 'Null-Aware') AS null_aware,
       plan_lines('EXECUTE unmatched', 'Join Type: Anti') AS anti;
EXECUTE unlisted;
EXECUTE unmatched;
BEGIN;
ALTER TABLE r ALTER k DROP NOT NULL, ALTER id DROP NOT NULL;
INSERT INTO r VALUES (NULL, 4, 0), (0, NULL, 0);
EXECUTE unlisted;
EXECUTE unmatched;
ROLLBACK;

-- One plan runs inside itself, and an error cuts a run short.
CREATE FUNCTION walk(depth int) RETURNS SETOF text LANGUAGE plpgsql AS $$
DECLARE
  found_id int;
BEGIN
  FOR found_id IN SELECT id FROM l WHERE k NOT IN (SELECT k FROM r WHERE r.id > depth * 3) LOOP
    BEGIN
      PERFORM FROM l WHERE EXISTS (SELECT FROM r WHERE r.k = l.k AND r.v / (found_id - 5) = l.v);
      RETURN NEXT depth || ':' || found_id;
    EXCEPTION WHEN division_by_zero THEN
      RETURN NEXT 'caught';
    END;
    IF depth < 3 AND found_id = 4 THEN
      RETURN QUERY SELECT walk(depth + 1);
    END IF;
  END LOOP;
END $$;
SELECT same_rows('SELECT walk(1)');

-- A cursor outlives its transaction.
DECLARE held CURSOR WITH HOLD FOR SELECT id FROM l WHERE k NOT IN (SELECT k FROM r) ORDER BY id;
FETCH 1 held;
FETCH ALL held;
CLOSE held;
