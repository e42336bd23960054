-- Hashes and witnesses that could disagree with their operator.

-- name: name_caseless_filter
-- needs: icu
-- stock: 3000
-- hashname() ignores the collation, but a merge join does not.
CREATE COLLATION ci (provider = icu, locale = 'und-u-ks-level2', deterministic = false);
CREATE TABLE a (n name COLLATE ci);
CREATE TABLE b (n name COLLATE ci);
INSERT INTO a SELECT 'user' || i FROM generate_series(1, 3000) i;
INSERT INTO b SELECT 'USER' || i FROM generate_series(1, 5000) i;
ANALYZE a, b;
SET LOCAL enable_hashjoin = off;
SELECT count(*) FROM a JOIN b USING (n);

-- name: name_collation
-- needs: icu
-- stock: 400
-- The type name under a nondeterministic collation: hashname ignores it.
CREATE COLLATION ci (provider = icu, locale = 'und-u-ks-level2', deterministic = false);
CREATE TABLE a AS SELECT ('USER' || g) COLLATE ci AS n FROM generate_series(1, 20) g;
CREATE TABLE b AS SELECT ('user' || g % 50)::name COLLATE ci AS n FROM generate_series(1, 1000) g;
ANALYZE a, b;
SELECT sum((SELECT count(*) FROM b WHERE b.n = a.n)) FROM a;

-- name: witness_equality
-- needs: icu citext
-- stock: 0
-- citext's <> ignores the collation, but citext_cmp(), which picks the two witnesses, does not.
CREATE EXTENSION citext;
CREATE COLLATION ai (provider = icu, locale = 'und-u-ks-level1', deterministic = false);
CREATE TABLE l AS SELECT i % 10 AS k, 'rene'::citext COLLATE ai AS t FROM generate_series(1, 1000) i;
CREATE TABLE r AS SELECT i % 10 AS k, (CASE WHEN i BETWEEN 500 AND 520 THEN 'rené' ELSE 'rene' END)::citext COLLATE ai AS t
  FROM generate_series(1, 1000) i;
ANALYZE l, r;
SELECT count(*) FROM l WHERE NOT EXISTS (SELECT FROM r WHERE r.k = l.k AND r.t <> l.t);

-- name: semi_join_collation
-- needs: icu
-- stock: 1000
CREATE COLLATION ci (provider = icu, locale = 'und-u-ks-level2', deterministic = false);
CREATE TABLE l (x text);
CREATE TABLE r (y text COLLATE ci);
INSERT INTO l SELECT (ARRAY['a', 'A', 'b' || g, 'c' || g])[g % 4 + 1] FROM generate_series(1, 2000) g;
INSERT INTO r SELECT (ARRAY['a', 'A'])[g % 2 + 1] FROM generate_series(1, 500) g;
ANALYZE l, r;
SELECT count(*) FROM l WHERE (SELECT count(*) FROM r WHERE r.y = l.x COLLATE "C") > 0;
