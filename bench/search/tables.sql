-- The tables that all generated cases share. They have the same columns, so any can play any part.
--
--   id, ts    unique, in storage order        k, k8, t   one of 18,000 keys, in three types
--   few       one of 20 keys                  hot        k, but 1 in half of the rows
--   a, b, c   the same digit three times      v          uniform from 0 to 999
--   te        a little after ts               state      1, but 0 in the first 600 rows

CREATE TEMP TABLE every_row AS
SELECT g AS id, k, k::bigint AS k8, 'key ' || k AS t, (hashint4(g + 1000000) & 65535) % 20 AS few,
       CASE WHEN g % 2 = 0 THEN 1 ELSE k END AS hot, g % 10 AS a, g % 10 AS b, g % 10 AS c,
       (hashint4(g + 2000000) & 1048575) % 1000 AS v, g AS ts, g + 1 + g % 50 AS te, (g > 600)::int AS state
FROM generate_series(1, 200000) g, LATERAL (SELECT 1 + (hashint4(g) & 1048575) % 18000) keys (k);

SELECT format('CREATE TABLE %I AS SELECT * FROM every_row WHERE id <= %s', name, size)
FROM (VALUES ('tiny', 20), ('small', 1000), ('small_indexed', 1000), ('mid', 20000), ('mid_indexed', 20000),
             ('big', 200000), ('big_indexed', 200000), ('written', 20000), ('third', 20000),
             ('stale', 600)) v (name, size) \gexec

CREATE TABLE parted (LIKE big) PARTITION BY HASH (k);
SELECT format('CREATE TABLE parted_%s PARTITION OF parted FOR VALUES WITH (MODULUS 8, REMAINDER %s)', i, i)
FROM generate_series(0, 7) i \gexec
INSERT INTO parted SELECT * FROM every_row;
CREATE INDEX ON parted (k);

CREATE TABLE daily (LIKE big) PARTITION BY RANGE (v);
SELECT format('CREATE TABLE daily_%s PARTITION OF daily FOR VALUES FROM (%s) TO (%s)', i, i * 5, i * 5 + 5)
FROM generate_series(0, 199) i \gexec
INSERT INTO daily SELECT * FROM mid;

SELECT format('ALTER TABLE %I ADD PRIMARY KEY (id)', name), format('CREATE INDEX ON %I (k)', name),
       format('CREATE INDEX ON %I (t)', name), format('CREATE INDEX ON %I (few, ts)', name)
FROM unnest('{small_indexed, mid_indexed, big_indexed, stale}'::text[]) name \gexec
ALTER TABLE written ADD PRIMARY KEY (id);
ALTER TABLE third ADD PRIMARY KEY (id);

VACUUM (FREEZE, ANALYZE);

INSERT INTO stale SELECT * FROM every_row WHERE id BETWEEN 601 AND 60000;
CREATE TABLE unanalyzed AS SELECT * FROM every_row WHERE id <= 60000;
VACUUM (FREEZE) stale, unanalyzed;
