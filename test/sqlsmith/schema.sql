-- What SQLsmith reads and writes.  It seldom hits on an equality between two
-- tables by itself, so views hold each query form for it to build around.
SET client_min_messages = warning;

CREATE TABLE a (id int PRIMARY KEY, k int, v int);
CREATE TABLE b (id int NOT NULL, k int, v int, t text);
CREATE TABLE p (id int NOT NULL, k int, v int) PARTITION BY HASH (k);
CREATE TABLE p0 PARTITION OF p FOR VALUES WITH (MODULUS 2, REMAINDER 0);
CREATE TABLE p1 PARTITION OF p FOR VALUES WITH (MODULUS 2, REMAINDER 1);
INSERT INTO a SELECT i, nullif(i % 7, 0), nullif(i % 4, 3) FROM generate_series(1, 10) i;
INSERT INTO b SELECT i, nullif(i % 5, 0), nullif(i % 3, 2), i % 4 FROM generate_series(1, 14) i;
INSERT INTO p SELECT id, k + 1, v FROM b;
CREATE TABLE d AS SELECT i AS id, nullif(i % 9, 0) AS k, i % 3 AS v FROM generate_series(1, 20) i;
CREATE INDEX ON d (id);
CREATE INDEX ON d (k);
CREATE TABLE secured AS TABLE d;
CREATE INDEX ON secured (k);
ALTER TABLE secured ENABLE ROW LEVEL SECURITY;
CREATE POLICY listed ON secured USING (k IN (SELECT k FROM b WHERE v = 1));
ANALYZE;

CREATE VIEW pairs AS SELECT x.k FROM b x JOIN b y ON x.k = y.k AND x.v <> y.v;
CREATE VIEW varied AS SELECT DISTINCT x.k FROM p x JOIN p y ON x.k = y.k AND x.v < y.v;
CREATE VIEW in_pairs AS SELECT * FROM a WHERE k IN (SELECT k FROM pairs);
CREATE VIEW matched AS SELECT * FROM a WHERE EXISTS (SELECT FROM p WHERE p.k = a.k);
CREATE VIEW unmatched AS SELECT * FROM a WHERE NOT EXISTS (SELECT FROM b WHERE b.k = a.k AND b.v + a.v = 2);
CREATE VIEW latest AS SELECT * FROM b WHERE NOT EXISTS (SELECT FROM b n WHERE n.k = b.k AND (n.v, n.id) > (b.v, b.id));
CREATE VIEW other_text AS SELECT * FROM b WHERE EXISTS (SELECT FROM b n WHERE n.k = b.k AND n.t <> b.t);
CREATE VIEW not_in AS SELECT * FROM a WHERE k NOT IN (SELECT k FROM b WHERE k < 3);
CREATE VIEW not_in_two AS SELECT * FROM p WHERE (k, v) NOT IN (SELECT k, v FROM a WHERE id < 3);
CREATE VIEW orphans AS SELECT a.*, b.t FROM a LEFT JOIN b ON b.k = a.k WHERE b.id IS NULL;
CREATE VIEW joined AS SELECT DISTINCT a.* FROM a JOIN b ON b.k = a.k AND b.v > a.v;
CREATE VIEW counted AS SELECT *, (SELECT sum(v)::int FROM b WHERE b.k = a.k) AS total FROM a;
CREATE VIEW listed AS SELECT * FROM d WHERE k IN (SELECT k FROM a WHERE id < 3) OR id = 7;
CREATE VIEW listed_parts AS SELECT * FROM p WHERE k IN (SELECT k FROM a WHERE id < 2) OR k = 4;

-- SQLsmith calls whatever functions it finds, so it gets no other rights.  Its own
-- timeout of a second bounds its files; temp_file_limit would keep our joins out.
CREATE ROLE regress_smith LOGIN;
GRANT ALL ON ALL TABLES IN SCHEMA public TO regress_smith;
ALTER ROLE regress_smith SET pg_semijoin.mode = force;
ALTER ROLE regress_smith SET log_min_messages = debug1;
