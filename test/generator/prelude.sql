-- What every generated schema builds on.  Run as a superuser in an empty UTF8 database.
SET client_min_messages = warning;

DO $$ BEGIN
  IF NOT EXISTS (SELECT FROM pg_roles WHERE rolname = 'regress_generator_reader') THEN
    CREATE ROLE regress_generator_reader;
  END IF;
  -- Servers without ICU or citext get stand-ins.
  BEGIN
    CREATE COLLATION caseless (provider = icu, locale = '@colStrength=secondary', deterministic = false);
    CREATE COLLATION english (provider = icu, locale = 'en');
  EXCEPTION WHEN feature_not_supported THEN
    CREATE COLLATION caseless FROM "C";
    CREATE COLLATION english FROM "C";
  END;
  IF EXISTS (SELECT FROM pg_available_extensions WHERE name = 'citext') THEN
    CREATE EXTENSION citext;
  ELSE
    CREATE DOMAIN citext AS text COLLATE caseless;
  END IF;
END $$;

CREATE DOMAIN whole AS int4;
CREATE TYPE pair AS (x int, y numeric);
CREATE TYPE mood AS ENUM ('sad', 'happy');
ALTER TYPE mood ADD VALUE 'calm' BEFORE 'happy';

CREATE FUNCTION volatile_copy(i int8) RETURNS int8 VOLATILE LANGUAGE plpgsql AS 'BEGIN RETURN i; END';
CREATE FUNCTION stable_copy(i int8) RETURNS int8 STABLE PARALLEL SAFE LANGUAGE plpgsql AS 'BEGIN RETURN i; END';

-- |=|, |<| and the rest compare integers by magnitude, in operator classes that
-- are not the type's default.  === is a hashable equality under which NULL is 0.
DO $$
DECLARE
  op record;
BEGIN
  FOR op IN SELECT * FROM (VALUES ('=', '=', '<>'), ('<>', '<>', '='), ('<', '>', '>='),
                                  ('>', '<', '<='), ('<=', '>=', '>'), ('>=', '<=', '<')) o (name, commutator, negator)
  LOOP
    EXECUTE format('CREATE FUNCTION %I(a int, b int) RETURNS bool IMMUTABLE STRICT PARALLEL SAFE LANGUAGE plpgsql
                    AS ''BEGIN RETURN abs(a) %s abs(b); END''', 'abs' || op.name, op.name);
    EXECUTE format('CREATE OPERATOR |%s| (leftarg = int, rightarg = int, function = %I, commutator = |%s|, negator = |%s| %s)',
                   op.name, 'abs' || op.name, op.commutator, op.negator,
                   CASE op.name WHEN '=' THEN ', hashes, merges, restrict = eqsel, join = eqjoinsel' END);
  END LOOP;
END $$;
CREATE FUNCTION abs_cmp(a int, b int) RETURNS int IMMUTABLE STRICT PARALLEL SAFE LANGUAGE sql
  AS 'SELECT btint4cmp(abs(a), abs(b))';
CREATE FUNCTION abs_hash(a int) RETURNS int IMMUTABLE STRICT PARALLEL SAFE LANGUAGE sql
  AS 'SELECT hashint4(abs(a))';
CREATE OPERATOR CLASS abs_ops FOR TYPE int USING btree AS
  OPERATOR 1 |<|, OPERATOR 2 |<=|, OPERATOR 3 |=|, OPERATOR 4 |>=|, OPERATOR 5 |>|, FUNCTION 1 abs_cmp(int, int);
CREATE OPERATOR CLASS abs_ops FOR TYPE int USING hash AS OPERATOR 1 |=|, FUNCTION 1 abs_hash(int);

CREATE FUNCTION lax_eq(a int, b int) RETURNS bool IMMUTABLE PARALLEL SAFE LANGUAGE plpgsql
  AS 'BEGIN RETURN coalesce(a, 0) = coalesce(b, 0); END';
CREATE OPERATOR === (leftarg = int, rightarg = int, function = lax_eq, commutator = ===, hashes);
-- A hash join gives NULL the hash value 0, so 0 must have it too.
CREATE OPERATOR CLASS lax_ops FOR TYPE int USING hash AS OPERATOR 1 ===, FUNCTION 1 int4up(int);

-- Logs each firing.  As a BEFORE trigger it also spares every other row.
CREATE FUNCTION log_row() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
  INSERT INTO audit VALUES (TG_WHEN || ' ' || TG_OP, OLD.id);
  IF OLD.id % 2 = 0 THEN
    RETURN NULL;
  END IF;
  RETURN coalesce(NEW, OLD);
END $$;
