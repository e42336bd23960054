-- Tables for the groups other than the headline ones, added to the workloads'.

CREATE TABLE payments_by_range (LIKE payments) PARTITION BY RANGE (id);
SELECT format('CREATE TABLE payments_%s PARTITION OF payments_by_range FOR VALUES FROM (%s) TO (%s)',
              i, i * 250000 + 1, (i + 1) * 250000 + 1)
FROM generate_series(0, 7) i \gexec
INSERT INTO payments_by_range SELECT * FROM payments;

-- The same number of rows, with more and more of them to a key, in time order.
SELECT format($$CREATE TABLE events_%s_per_key AS
                SELECT id, (id %% %s)::int AS account_id,
                       timestamptz '2026-01-01 00:00+00' + id * interval '1 second' AS created_at,
                       note
                FROM events$$, n, 400000 / n)
FROM unnest('{1, 10, 100, 1000, 10000}'::int[]) n \gexec

-- Ten children to a parent, which one parent in five lacks; at two sizes.
SELECT format($$CREATE TABLE parents_x%s AS
                SELECT i AS id, i %% 50 AS tier, 'parent ' || i AS name
                FROM generate_series(1, %s) i$$, n, 50000 * n),
       format($$CREATE TABLE children_x%s AS
                SELECT i AS id, (i::bigint * 7919 %% %s)::int + 1 AS parent_id, i %% 1013 AS size
                FROM generate_series(1, %s) i$$, n, 40000 * n, 400000 * n)
FROM unnest('{1, 10}'::int[]) n \gexec

CREATE TABLE indexed_events AS SELECT * FROM events;
CREATE INDEX ON indexed_events (account_id, created_at);

CREATE TABLE indexed_children AS SELECT * FROM children_x10 ORDER BY parent_id;
CREATE INDEX ON indexed_children (parent_id);
CREATE TABLE indexed_parents AS SELECT * FROM parents_x10;
ALTER TABLE indexed_parents ADD PRIMARY KEY (id);

CREATE TABLE stale_parents AS SELECT * FROM parents_x10 WHERE id <= 1000;

VACUUM (FREEZE, ANALYZE);

-- The statistics say that no parent has tier 99; nearly all have.
INSERT INTO stale_parents SELECT id, 99, name FROM parents_x10 WHERE id > 1000;
CREATE TABLE unanalyzed_parents AS SELECT * FROM parents_x1;
CREATE TABLE unanalyzed_children AS SELECT * FROM children_x1;
VACUUM (FREEZE) stale_parents, unanalyzed_parents, unanalyzed_children;
