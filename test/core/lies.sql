-- Each query here must set off a self-check, which shows that they are at work.
CREATE TABLE l AS SELECT i % 3 AS k FROM generate_series(1, 30) i;
CREATE TABLE r AS SELECT i AS k FROM generate_series(0, 99) i;
ANALYZE l, r;

-- What is kept goes stale, since this is nextval().
CREATE SEQUENCE s;
CREATE FUNCTION tick(oid) RETURNS bigint IMMUTABLE STRICT LANGUAGE internal AS 'nextval_oid';
ALTER TABLE r ADD s oid DEFAULT 's'::regclass;
SELECT (SELECT max(tick(s)) FROM r WHERE r.k < l.k + 1) FROM l;
SELECT (SELECT count(*) FROM r WHERE tick(s) < 1000 AND r.k = l.k + l.n)
FROM (SELECT k, row_number() OVER () AS n FROM l) l;

-- The hash tells apart values that this "equality" does not.
CREATE FUNCTION differ(int, int) RETURNS bool IMMUTABLE STRICT LEAKPROOF LANGUAGE internal AS 'int4ne';
CREATE FUNCTION own_hash(int) RETURNS int IMMUTABLE STRICT LEAKPROOF LANGUAGE internal AS 'hashint4';
CREATE OPERATOR === (leftarg = int, rightarg = int, function = differ, commutator = ===, restrict = eqsel, join = eqjoinsel, hashes);
CREATE OPERATOR CLASS loose FOR TYPE int USING hash AS OPERATOR 1 ===, FUNCTION 1 own_hash(int);
SET enable_nestloop = off;
SELECT count(*) FROM r JOIN l ON r.k === l.k + 200;
