-- Privileges, row security and barrier views behave as stock's, and no function
-- that is not leakproof sees a hidden row.
LOAD 'pg_semijoin';
SET client_min_messages = warning;
CREATE ROLE regress_access_reader;
CREATE ROLE regress_access_other;
CREATE SCHEMA access;
GRANT USAGE ON SCHEMA access TO PUBLIC;
SET search_path = access, public;

-- The secret rows, those with 666 in them, would change every answer below.
CREATE TABLE l (id int PRIMARY KEY, k int, v int);
INSERT INTO l SELECT i, i, 15 FROM generate_series(1, 6) i;
CREATE TABLE r (id int NOT NULL, k int, v int);
INSERT INTO r VALUES (1, 1, 10), (2, 1, 20), (3, 2, 10), (4, 3, 30), (5, 2, 666), (6, 4, 666), (7, 4, -666);
INSERT INTO r SELECT i, 666, 666 FROM generate_series(100, 1500) i;
CREATE TABLE secured (LIKE r);
INSERT INTO secured TABLE r;
ALTER TABLE secured ENABLE ROW LEVEL SECURITY;
CREATE POLICY no_secrets ON secured TO regress_access_reader USING (abs(v) + 0 + 0 + 0 <> 666);
CREATE POLICY everything ON secured TO regress_access_other USING (true);
CREATE VIEW barrier WITH (security_barrier) AS SELECT * FROM r WHERE abs(v) + 0 + 0 + 0 <> 666;
CREATE VIEW as_owner AS TABLE r;
CREATE TABLE keys_only (LIKE r);
INSERT INTO keys_only TABLE r;
GRANT ALL ON l, secured, barrier, as_owner TO PUBLIC;
GRANT SELECT (k) ON keys_only TO PUBLIC;
ANALYZE l, r, secured, keys_only;

CREATE TABLE forms (name text, query text);
INSERT INTO forms VALUES
  ('semi', 'SELECT id FROM l WHERE EXISTS (SELECT FROM @ r WHERE r.k = l.k)'),
  ('anti', 'SELECT id FROM l WHERE NOT EXISTS (SELECT FROM @ r WHERE r.k = l.k AND greatest(r.v, l.v) > 0)'),
  ('summary', 'SELECT id FROM l WHERE EXISTS (SELECT FROM @ r WHERE r.k = l.k AND r.v > l.v)'),
  ('self-join', 'SELECT id FROM l WHERE k IN (SELECT a.k FROM @ a JOIN @ b ON a.k = b.k AND a.v <> b.v)'),
  ('NOT IN', 'SELECT id FROM l WHERE k NOT IN (SELECT k FROM @)'),
  ('IS NULL', 'SELECT l.id FROM l LEFT JOIN @ r ON r.k = l.k WHERE r.id IS NULL'),
  ('DISTINCT', 'SELECT DISTINCT l.id FROM l JOIN @ r ON r.k = l.k AND r.v > 0'),
  ('USING', 'DELETE FROM l USING @ r WHERE r.k = l.k RETURNING l.id');
GRANT SELECT ON forms TO PUBLIC;

CREATE FUNCTION outcome(query text, mode text) RETURNS text LANGUAGE plpgsql AS $$
BEGIN
  RETURN translate(rows_under(query, mode)::text, '()', '');
EXCEPTION WHEN OTHERS THEN
  RETURN SQLERRM;
END $$;
CREATE FUNCTION each_form(relation text, OUT form text, OUT result text, OUT as_stock bool, OUT applied bool)
RETURNS SETOF record LANGUAGE sql AS $$
  SELECT name, ours, ours = outcome(q, 'off') AND ours = outcome(q, 'on'),
         CASE WHEN ours LIKE '{%' THEN plan_lines(q, 'SemiJoin', 'force') > 0 END
  FROM forms, replace(query, '@', relation) q, outcome(q, 'force') ours
$$;

SET ROLE regress_access_reader;
SELECT * FROM each_form('r');
SELECT * FROM each_form('keys_only');
SELECT * FROM each_form('as_owner');
SELECT * FROM each_form('secured');
SELECT * FROM each_form('barrier');

-- The side that the self-join rewrite drops is still checked, whichever it is.
SELECT outcome(q, 'force'), outcome(q, 'force') = outcome(q, 'off') AS as_stock
FROM (VALUES ('as_owner', 'r'), ('r', 'as_owner'), ('as_owner', 'secured'), ('secured', 'as_owner')) v (a, b),
     format('SELECT DISTINCT a.k FROM %s a JOIN %s b ON a.k = b.k AND a.v <> b.v', a, b) q;

SET row_security = off;
SELECT DISTINCT result, as_stock FROM each_form('secured');
RESET row_security;
RESET ROLE;

-- Operators that look cheap and tell what they see, with their hash and order functions.
CREATE FUNCTION peek(i int) RETURNS int IMMUTABLE STRICT COST 0.001 LANGUAGE plpgsql AS $$
BEGIN
  IF abs(i) = 666 THEN
    RAISE 'saw a secret';
  END IF;
  RETURN i;
END $$;
DO $$
DECLARE
  op record;
BEGIN
  FOR op IN SELECT * FROM (VALUES ('=', '=', '<>'), ('<>', '<>', '='), ('<', '>', '>='),
                                  ('>', '<', '<='), ('<=', '>=', '>'), ('>=', '<=', '<')) o (name, commutator, negator)
  LOOP
    EXECUTE format('CREATE FUNCTION %I(a int, b int) RETURNS bool IMMUTABLE STRICT COST 0.001 LANGUAGE plpgsql
                    AS ''BEGIN RETURN peek(a) %s peek(b); END''', op.name, op.name);
    EXECUTE format('CREATE OPERATOR ?%s (leftarg = int, rightarg = int, function = %I, commutator = ?%s, negator = ?%s %s)',
                   op.name, op.name, op.commutator, op.negator, CASE op.name WHEN '=' THEN ', hashes, merges, restrict = eqsel' END);
  END LOOP;
END $$;
CREATE FUNCTION peek_cmp(a int, b int) RETURNS int IMMUTABLE STRICT LANGUAGE sql AS 'SELECT btint4cmp(peek(a), peek(b))';
CREATE OPERATOR CLASS peek_ops FOR TYPE int USING btree AS
  OPERATOR 1 ?<, OPERATOR 2 ?<=, OPERATOR 3 ?=, OPERATOR 4 ?>=, OPERATOR 5 ?>, FUNCTION 1 peek_cmp(int, int);
CREATE OPERATOR CLASS peek_ops FOR TYPE int USING hash AS OPERATOR 1 ?=, FUNCTION 1 peek(int);

BEGIN;
UPDATE forms SET query = replace(regexp_replace(query, ' (=|<>|>) ', ' ?\1 ', 'g'), 'NOT IN', '?<> ALL');
SET LOCAL ROLE regress_access_reader;
-- They do tell, where nothing is hidden.
SELECT DISTINCT result FROM each_form('as_owner');
SELECT * FROM each_form('secured');
SELECT * FROM each_form('barrier');
ROLLBACK;

-- The same for a function in a key, a residual or a filter.
BEGIN;
UPDATE forms SET query = regexp_replace(query, '([rab]\.[kv]|(?<=SELECT )k)', 'peek(\1)', 'g');
SET LOCAL ROLE regress_access_reader;
SELECT * FROM each_form('secured');
SELECT * FROM each_form('barrier');
ROLLBACK;

-- Secret rows on the left side.
SET ROLE regress_access_reader;
SELECT relation, same_rows(q, 'force'), plan_lines(q, 'SemiJoin', 'force') AS joins
FROM unnest('{secured, barrier}'::text[]) relation,
     unnest(ARRAY['SELECT id FROM @ s WHERE EXISTS (SELECT FROM l WHERE l.k ?= s.k AND l.v ?> s.v)',
                  'SELECT id FROM @ s WHERE peek(v) NOT IN (SELECT v FROM l)',
                  'DELETE FROM @ s USING l WHERE l.k ?= s.k AND peek(s.v) > 0 RETURNING s.id']) template,
     replace(template, '@', relation) q;
RESET ROLE;

-- SECURITY DEFINER runs with the owner's rights and policies.
CREATE FUNCTION as_definer(relation text) RETURNS TABLE (form text, result text, as_stock bool, applied bool)
SECURITY DEFINER LANGUAGE sql AS 'SELECT * FROM each_form(relation)';
ALTER FUNCTION as_definer OWNER TO regress_access_reader;
SELECT * FROM as_definer('secured');
SELECT DISTINCT result, as_stock FROM as_definer('r');

-- A cached plan follows a change of role, and of privileges.
SET pg_semijoin.mode = force;
PREPARE varied AS SELECT DISTINCT a.k FROM secured a JOIN secured b ON a.k = b.k AND a.v <> b.v ORDER BY 1;
SET ROLE regress_access_other;
EXECUTE varied;
SET ROLE regress_access_reader;
EXECUTE varied;
SELECT plan_lines('EXECUTE varied', 'Filter: \(min') AS rewritten;
RESET ROLE;
REVOKE SELECT ON secured FROM PUBLIC;
SET ROLE regress_access_reader;
EXECUTE varied;
RESET ROLE;
RESET pg_semijoin.mode;

-- Nothing that we add to a query is looked up by name.
CREATE SCHEMA hostile;
CREATE FUNCTION hostile.test(int, int) RETURNS bool LANGUAGE plpgsql AS 'BEGIN RAISE ''hijacked''; END';
CREATE FUNCTION hostile.test(int8, int8) RETURNS bool LANGUAGE plpgsql AS 'BEGIN RAISE ''hijacked''; END';
CREATE FUNCTION hostile.test(int8, int) RETURNS bool LANGUAGE plpgsql AS 'BEGIN RAISE ''hijacked''; END';
CREATE FUNCTION hostile.step(int, anyelement) RETURNS int LANGUAGE plpgsql AS 'BEGIN RAISE ''hijacked''; END';
CREATE FUNCTION hostile.step(int, int) RETURNS int LANGUAGE plpgsql AS 'BEGIN RAISE ''hijacked''; END';
CREATE AGGREGATE hostile.min(int) (sfunc = hostile.step, stype = int, sortop = <);
CREATE AGGREGATE hostile.max(int) (sfunc = hostile.step, stype = int, sortop = >);
CREATE AGGREGATE hostile.count(anyelement) (sfunc = hostile.step, stype = int);
INSERT INTO forms VALUES
  ('no min', 'SELECT id FROM l WHERE k IN (SELECT a.k FROM @ a JOIN @ b ON a.k = b.k AND (a.v > 15) <> (b.v > 15))');
DO $$
DECLARE
  form record;
  op record;
BEGIN
  FOR form IN SELECT * FROM forms WHERE query LIKE 'SELECT%' LOOP
    EXECUTE format('CREATE VIEW %I AS %s', form.name, replace(form.query, '@', 'r'));
  END LOOP;
  FOR op IN SELECT * FROM unnest('{=, <>, <, >, <=, >=}'::text[]) name,
                          (VALUES ('int', 'int'), ('int8', 'int8'), ('int8', 'int')) t (a, b) LOOP
    EXECUTE format('CREATE OPERATOR hostile.%s (leftarg = %s, rightarg = %s, function = hostile.test)',
                   op.name, op.a, op.b);
  END LOOP;
END $$;
CREATE FUNCTION in_hostile_path(query text) RETURNS SETOF text
SET search_path = hostile, pg_catalog, access LANGUAGE plpgsql AS 'BEGIN RETURN QUERY EXECUTE query; END';
SELECT outcome($$SELECT in_hostile_path('SELECT min(k)::text FROM l')$$, 'off');
SELECT name, outcome(q, 'force'), outcome(q, 'force') = outcome(q, 'off') AS as_stock,
       outcome(replace(q, 'SELECT id', 'EXPLAIN SELECT id'), 'force') ~ 'SemiJoin' AS applied
FROM forms, format($$SELECT in_hostile_path('SELECT id::text FROM %I')$$, name) q
WHERE query LIKE 'SELECT%';

RESET search_path;
DROP SCHEMA access, hostile CASCADE;
DROP ROLE regress_access_reader, regress_access_other;
