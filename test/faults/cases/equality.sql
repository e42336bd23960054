-- Hashes and witnesses that could disagree with their operator.

-- name: name_caseless_filter
-- needs: icu
-- stock: 3000
-- The hash of a name ignores the collation, but a merge join does not.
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
-- The same for a subquery that stock runs for each row.
CREATE COLLATION ci (provider = icu, locale = 'und-u-ks-level2', deterministic = false);
CREATE TABLE a AS SELECT ('USER' || g) COLLATE ci AS n FROM generate_series(1, 20) g;
CREATE TABLE b AS SELECT ('user' || g % 50)::name COLLATE ci AS n FROM generate_series(1, 1000) g;
ANALYZE a, b;
SELECT sum((SELECT count(*) FROM b WHERE b.n = a.n)) FROM a;

-- name: witness_equality
-- needs: icu citext
-- stock: 0
-- citext's <> ignores the collation, but its order, which picks the two witnesses, does not.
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
-- The planner removes a semi join's duplicates by the column's collation, and not by the comparison's.
CREATE COLLATION ci (provider = icu, locale = 'und-u-ks-level2', deterministic = false);
CREATE TABLE l (x text);
CREATE TABLE r (y text COLLATE ci);
INSERT INTO l SELECT (ARRAY['a', 'A', 'b' || g, 'c' || g])[g % 4 + 1] FROM generate_series(1, 2000) g;
INSERT INTO r SELECT (ARRAY['a', 'A'])[g % 2 + 1] FROM generate_series(1, 500) g;
ANALYZE l, r;
SELECT count(*) FROM l WHERE (SELECT count(*) FROM r WHERE r.y = l.x COLLATE "C") > 0;

-- name: stock_drops_duplicates_by_collation
-- needs: icu
-- stock: t
-- Here stock's own semi join does so, and loses rows.  Another plan would change its answer.
CREATE COLLATION ci (provider = icu, locale = 'und-u-ks-level2', deterministic = false);
CREATE TABLE l AS SELECT (ARRAY['a', 'A', 'b' || g])[g % 3 + 1] AS x FROM generate_series(1, 90) g;
CREATE TABLE r AS SELECT (ARRAY['a', 'A'])[g % 2 + 1] COLLATE ci AS y FROM generate_series(1, 5000) g;
ANALYZE l, r;
SELECT count(*) AS ours FROM l WHERE EXISTS (SELECT FROM r WHERE r.y = l.x COLLATE "C") \gset
SET LOCAL pg_semijoin.mode = off;
SELECT count(*) = :ours FROM l WHERE EXISTS (SELECT FROM r WHERE r.y = l.x COLLATE "C");

-- name: filter_below_caseless_groups
-- needs: icu
-- stock: 1
-- A filter on the exact key would take 'A' out of its group.
CREATE COLLATION ci (provider = icu, locale = 'und-u-ks-level2', deterministic = false);
CREATE TABLE l AS SELECT 'a' AS t;
CREATE TABLE words AS SELECT t COLLATE ci FROM unnest('{a, A}'::text[]) t;
SET LOCAL enable_nestloop = off; SET LOCAL enable_mergejoin = off;
SELECT count(*) FROM l WHERE EXISTS (SELECT FROM (SELECT t FROM words GROUP BY t HAVING count(*) = 2) w WHERE w.t = l.t COLLATE "C");

-- name: plain_text_against_caseless
-- needs: icu
-- stock: 5, 5
-- As a semi join, both spellings of a login would be kept, and each would join its user.
CREATE COLLATION ci (provider = icu, locale = 'und-u-ks-level2', deterministic = false);
CREATE TABLE users (id int PRIMARY KEY, email text COLLATE ci UNIQUE);
INSERT INTO users SELECT i, 'user' || i FROM generate_series(1, 3000) i;
CREATE TABLE logins AS SELECT (ARRAY['user', 'User'])[i % 2 + 1] || (i / 2 % 5 + 1) AS email FROM generate_series(1, 200) i;
ANALYZE users, logins;
SELECT count(*) FROM users u WHERE (SELECT count(*) FROM logins l WHERE l.email = u.email) > 0;
SELECT count(*) FROM users u WHERE (SELECT 1 FROM logins l WHERE l.email = u.email LIMIT 1) IS NOT NULL;

-- name: names_within_containers
-- needs: icu
-- stock: 0, 0, 0
-- Arrays, rows and domains are hashed by their parts, and the hash of a name ignores its collation.
CREATE COLLATION ci (provider = icu, locale = 'und-u-ks-level2', deterministic = false);
CREATE DOMAIN login AS name COLLATE ci;
CREATE TYPE account AS (id int, who login);
CREATE TABLE l (d login, a name[] COLLATE ci, c account);
CREATE TABLE r (LIKE l);
INSERT INTO l SELECT n, ARRAY[n], (1, n)::account FROM generate_series(1, 50) i, concat('user', i) n;
INSERT INTO r SELECT n, ARRAY[n], (1, n)::account FROM generate_series(1, 500) i, concat('USER', i) n;
ANALYZE l, r;
SELECT count(*) FROM l WHERE (SELECT sum(1) FROM r WHERE r.d = l.d) IS NULL;
SELECT count(*) FROM l WHERE (SELECT sum(1) FROM r WHERE r.a = l.a) IS NULL;
SELECT count(*) FROM l WHERE (SELECT sum(1) FROM r WHERE r.c = l.c) IS NULL;

-- name: name_in_servers_hash_join
-- needs: icu
-- stock: 0, 0, 0, 0
-- Rewritten as anti joins, these would be hashed by the server, which ignores the collation of a name.
CREATE COLLATION ci (provider = icu, locale = 'und-u-ks-level2', deterministic = false);
CREATE DOMAIN login AS name COLLATE ci;
CREATE TYPE account AS (id int, who login);
CREATE TABLE l (n name, d login, a name[] COLLATE ci, c account);
CREATE TABLE r (LIKE l, t text);
INSERT INTO l SELECT n, n, ARRAY[n], (1, n)::account FROM generate_series(1, 50) i, concat('user', i) n;
INSERT INTO r SELECT n, n, ARRAY[n], (1, n)::account, n FROM generate_series(1, 500) i, concat('USER', i) n;
ANALYZE l, r;
SET LOCAL enable_mergejoin = off;
SELECT count(*) FROM l WHERE (SELECT count(*) FROM r WHERE r.t COLLATE ci = l.n) = 0;
SELECT count(*) FROM l WHERE (SELECT count(*) FROM r WHERE r.d = l.d) = 0;
SELECT count(*) FROM l WHERE (SELECT count(*) FROM r WHERE r.a = l.a) = 0;
SELECT count(*) FROM l WHERE (SELECT count(*) FROM r WHERE r.c = l.c) = 0;

-- name: name_within_a_row
-- needs: icu
-- stock: 0
-- The same, where only a field has the collation.
CREATE COLLATION ci (provider = icu, locale = 'und-u-ks-level2', deterministic = false);
CREATE TYPE account AS (id int, who name COLLATE ci);
CREATE TABLE l AS SELECT (1, 'user' || i)::account AS c FROM generate_series(1, 50) i;
CREATE TABLE r AS SELECT (1, 'USER' || i)::account AS c FROM generate_series(1, 500) i;
ANALYZE l, r;
SET LOCAL enable_mergejoin = off;
SELECT count(*) FROM l WHERE (SELECT count(*) FROM r WHERE r.c = l.c) = 0;

-- name: witness_of_citext_array
-- needs: icu citext
-- stock: 0
-- An array takes its elements' equality for <>, and their order for the witnesses.
CREATE EXTENSION citext;
CREATE COLLATION ai (provider = icu, locale = 'und-u-ks-level1', deterministic = false);
CREATE TABLE l AS SELECT i % 10 AS k, ARRAY['rene'::citext] COLLATE ai AS t FROM generate_series(1, 1000) i;
CREATE TABLE r AS SELECT i % 10 AS k, ARRAY[(CASE WHEN i BETWEEN 500 AND 520 THEN 'rené' ELSE 'rene' END)::citext] COLLATE ai AS t
  FROM generate_series(1, 1000) i;
ANALYZE l, r;
SELECT count(*) FROM l WHERE NOT EXISTS (SELECT FROM r WHERE r.k = l.k AND r.t <> l.t);

-- name: user_comparator_fails
-- stock: 0
-- Stock calls only the operator.  Witnesses would be picked by the class's comparator.
CREATE FUNCTION above(int, int) RETURNS bool IMMUTABLE STRICT LEAKPROOF LANGUAGE internal AS 'int4gt';
CREATE FUNCTION picky_cmp(int, int) RETURNS int IMMUTABLE STRICT LANGUAGE sql AS 'SELECT $1 - $2 + 0 / ($1 - 505)';
CREATE OPERATOR >>> (leftarg = int, rightarg = int, function = above);
CREATE OPERATOR CLASS picky FOR TYPE int USING btree AS OPERATOR 5 >>>, FUNCTION 1 picky_cmp(int, int);
CREATE TABLE l AS SELECT i % 10 AS k, 900 AS v FROM generate_series(1, 1000) i;
CREATE TABLE r AS SELECT i % 10 AS k, i AS v FROM generate_series(1, 1000) i;
ANALYZE l, r;
SELECT count(*) FROM l WHERE NOT EXISTS (SELECT FROM r WHERE r.k = l.k AND r.v >>> l.v);

-- name: semi_join_collation_spellings
-- needs: icu
-- stock: 1000, 1000, 2, 1000, 1000, 1000
-- The same through the other rewrites.
CREATE COLLATION ci (provider = icu, locale = 'und-u-ks-level2', deterministic = false);
CREATE TABLE l (id int PRIMARY KEY, x text COLLATE "C");
CREATE TABLE r (y text COLLATE ci);
INSERT INTO l SELECT g, (ARRAY['a', 'A', 'b' || g, 'c' || g])[g % 4 + 1] FROM generate_series(1, 2000) g;
INSERT INTO r SELECT (ARRAY['a', 'A'])[g % 2 + 1] FROM generate_series(1, 500) g;
ANALYZE l, r;
SELECT count(*) FROM l WHERE x = ANY (ARRAY(SELECT y FROM r) COLLATE "C");
SELECT count(*) FROM (SELECT DISTINCT l.id FROM l JOIN r ON r.y = l.x COLLATE "C") s;
SELECT count(*) FROM (SELECT x COLLATE "C" FROM l INTERSECT SELECT y FROM r) s;
SELECT count(*) FROM (SELECT l.id FROM l LEFT JOIN r ON r.y = l.x COLLATE "C" GROUP BY l.id HAVING count(r.y) > 0) s;
SELECT count(*) FROM l WHERE (SELECT 1 FROM r WHERE (r.y, 1) = (l.x COLLATE "C", 1) LIMIT 1) = 1;
WITH d AS (DELETE FROM l USING r WHERE r.y = l.x COLLATE "C" RETURNING 1) SELECT count(*) FROM d;

-- name: negator_disagrees
-- stock: 0
-- Stock calls the negator under IS FALSE, and that is NULL where the operator itself is true.
CREATE FUNCTION differ(int, int) RETURNS bool IMMUTABLE LEAKPROOF LANGUAGE plpgsql AS 'BEGIN RETURN true; END';
CREATE OPERATOR =#= (FUNCTION = int4eq, LEFTARG = int, RIGHTARG = int);
CREATE OPERATOR <#> (FUNCTION = differ, LEFTARG = int, RIGHTARG = int, NEGATOR = =#=);
CREATE TABLE t AS SELECT 1 AS k, NULL::int AS v;
SELECT count(*) FROM (SELECT DISTINCT a.k FROM t a JOIN t b ON a.k = b.k AND (NOT a.v <#> b.v) IS FALSE) s;
