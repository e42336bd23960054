-- Tables with the indexes, wide rows and policies that applications have. Names and data are made up.
SELECT setseed(0.5);

CREATE TABLE fingerprints AS
SELECT g::bigint AS id, timestamp '2024-01-01' + g * interval '1 minute' AS first_seen FROM generate_series(1, 2200) g;
ALTER TABLE fingerprints ADD PRIMARY KEY (id);
CREATE TABLE samples AS
SELECT g::bigint AS id, CASE WHEN g % 21 <> 0 THEN (61 + g % 2137)::bigint END AS fingerprint_id FROM generate_series(1, 400000) g;
CREATE INDEX ON samples (fingerprint_id);

CREATE TABLE bare_samples AS TABLE samples;
CREATE TABLE few_samples AS SELECT * FROM samples WHERE id <= 150000;
CREATE INDEX ON few_samples (fingerprint_id);
CREATE TABLE few_bare_samples AS TABLE few_samples;

-- Three levels of row security, each inheriting from the one above
CREATE TABLE seats AS SELECT g AS person_id, 1 + g % 300 AS firm_id FROM generate_series(1, 12000) g;
ALTER TABLE seats ADD PRIMARY KEY (person_id, firm_id);
CREATE TABLE boards AS SELECT g AS id, 1 + g % 300 AS firm_id, 'board ' || g AS label FROM generate_series(1, 4000) g;
ALTER TABLE boards ADD PRIMARY KEY (id);
CREATE INDEX ON boards (firm_id);
CREATE TABLE board_guests AS SELECT 1 + g % 4000 AS board_id, 1 + g * 7 % 12000 AS person_id FROM generate_series(1, 5000) g;
ALTER TABLE board_guests ADD PRIMARY KEY (board_id, person_id);
CREATE INDEX ON board_guests (person_id);
CREATE TABLE cards AS
SELECT g AS id, 1 + (random() * 3999)::int AS board_id, CASE WHEN random() < .075 THEN 'doing' ELSE 'done' END AS stage, repeat(md5(g::text), 5) AS body
FROM generate_series(1, 300000) g;
ALTER TABLE cards ADD PRIMARY KEY (id);
CREATE INDEX ON cards (board_id);
CREATE TABLE remarks AS SELECT g AS id, 1 + (random() * 299999)::int AS card_id, md5(g::text) AS body FROM generate_series(1, 500000) g;
ALTER TABLE remarks ADD PRIMARY KEY (id);
CREATE INDEX ON remarks (card_id);
CREATE FUNCTION viewer() RETURNS int LANGUAGE sql STABLE AS $$ SELECT nullif(current_setting('app.viewer', true), '')::int $$;
CREATE FUNCTION viewer_firms() RETURNS SETOF int LANGUAGE sql STABLE SECURITY DEFINER AS $$ SELECT firm_id FROM seats WHERE person_id = viewer() $$;
DO $$ BEGIN CREATE ROLE board_viewer; EXCEPTION WHEN duplicate_object THEN END $$;
GRANT SELECT ON boards, board_guests, cards, remarks TO board_viewer;
ALTER TABLE boards ENABLE ROW LEVEL SECURITY;
ALTER TABLE cards ENABLE ROW LEVEL SECURITY;
ALTER TABLE remarks ENABLE ROW LEVEL SECURITY;
CREATE POLICY staff ON boards USING (firm_id IN (SELECT viewer_firms()));
CREATE POLICY guest ON boards USING (EXISTS (SELECT FROM board_guests g WHERE g.board_id = boards.id AND g.person_id = viewer()));
CREATE POLICY by_board ON cards USING (board_id IN (SELECT id FROM boards));
CREATE POLICY by_card ON remarks USING (EXISTS (SELECT FROM cards c WHERE c.id = remarks.card_id));

-- tickets in spaces, with logged hours, notes and links
CREATE TABLE spaces AS SELECT g AS id, g % 7 = 0 AS open_to_all FROM generate_series(1, 500) g;
ALTER TABLE spaces ADD PRIMARY KEY (id);
CREATE TABLE phases AS SELECT g AS id, g > 4 AS finished FROM generate_series(1, 6) g;
ALTER TABLE phases ADD PRIMARY KEY (id);
CREATE TABLE tickets AS
SELECT g AS id, 1 + (random() ^ 2.5 * 499)::int AS space_id, CASE WHEN random() < .13 THEN 1 + (random() * 3)::int ELSE 5 END AS phase_id,
       timestamp '2022-01-01' + g * interval '8 min' AS opened, repeat(md5(g::text), 6) AS body
FROM generate_series(1, 300000) g;
ALTER TABLE tickets ADD PRIMARY KEY (id);
CREATE INDEX ON tickets (space_id);
CREATE INDEX ON tickets (phase_id);
CREATE TABLE worklog AS SELECT g AS id, 1 + (random() * 299999)::int AS ticket_id, (1 + (random() * 15)::int) / 2.0::float8 AS hours FROM generate_series(1, 250000) g ORDER BY 2;
CREATE INDEX ON worklog (ticket_id);

CREATE TABLE customers AS SELECT g AS id, g % 50 AS region, md5(g::text) AS email FROM generate_series(1, 50000) g;
ALTER TABLE customers ADD PRIMARY KEY (id);
CREATE TABLE orders AS
SELECT g AS id, 1 + (g * 7919::bigint % 20000)::int AS customer_id, timestamp '2020-01-01' + g * interval '4 min' AS created_at, g % 997 AS amount
FROM generate_series(1, 300000) g;
ALTER TABLE orders ADD PRIMARY KEY (id);
CREATE INDEX ON orders (customer_id);
CREATE TABLE monthly (LIKE orders) PARTITION BY RANGE (id);
SELECT format('CREATE TABLE monthly_%s PARTITION OF monthly FOR VALUES FROM (%s) TO (%s)', g, g * 6250 + 1, g * 6250 + 6251) FROM generate_series(0, 47) g \gexec
INSERT INTO monthly TABLE orders;
CREATE INDEX ON monthly (customer_id);
CREATE TABLE bare_monthly (LIKE orders) PARTITION BY RANGE (id);
SELECT format('CREATE TABLE bare_monthly_%s PARTITION OF bare_monthly FOR VALUES FROM (%s) TO (%s)', g, g * 6250 + 1, g * 6250 + 6251) FROM generate_series(0, 47) g \gexec
INSERT INTO bare_monthly TABLE orders;

CREATE TABLE readings AS SELECT g AS id, g % 4 AS sensor, timestamp '2024-01-01' + g * interval '1 min' AS at FROM generate_series(1, 20000) g;
CREATE INDEX ON readings (sensor, at);
CREATE TABLE alarms AS SELECT g AS id, g % 4 AS sensor, timestamp '2024-01-01' + g * interval '30 s' AS began,
       timestamp '2024-01-01' + g * interval '30 s' + interval '2 min' AS ended FROM generate_series(1, 40000) g;
CREATE TABLE products AS SELECT g AS id, 'sku-' || g AS sku, g % 100 AS price FROM generate_series(1, 20000) g;
ALTER TABLE products ADD PRIMARY KEY (id);
CREATE INDEX ON products (sku);

CREATE TABLE authors AS SELECT g AS id, 'author ' || g AS name, g % 10 AS team FROM generate_series(1, 1000) g;
ALTER TABLE authors ADD PRIMARY KEY (id);
-- The bodies have 5 to 8 kB, and lie in the TOAST table.
CREATE TABLE articles AS
SELECT g AS id, 1 + g % 1000 AS author_id, g / 2 AS story, g % 100 AS section, g || left(words, 5000 + g * 7 % 3001) AS body
FROM generate_series(1, 5000) g, (SELECT string_agg(md5(i::text), ' ') AS words FROM generate_series(1, 250) i) w;
ALTER TABLE articles ADD PRIMARY KEY (id);
CREATE TABLE posts AS SELECT g AS id, 1 + g / 100 AS author_id, g * 7919 % 100003 AS score, repeat(md5(g::text), 20) AS body FROM generate_series(0, 49999) g;
CREATE INDEX ON posts (author_id, id);

CREATE TABLE toasted_keys (t text);
ALTER TABLE toasted_keys ALTER t SET STORAGE EXTERNAL;
INSERT INTO toasted_keys SELECT repeat(md5(g::text), 1000) FROM generate_series(1, 1500) g;
CREATE TABLE long_keys AS SELECT g AS id, repeat(md5(g::text), 56) AS t FROM generate_series(1, 4000) g;
CREATE TABLE daily (id int, k int, t text) PARTITION BY RANGE (id);
SELECT format('CREATE TABLE daily_%s PARTITION OF daily FOR VALUES FROM (%s) TO (%s)', g, g * 1200, g * 1200 + 1200) FROM generate_series(0, 999) g \gexec
INSERT INTO daily SELECT g, abs(hashint4(g) % 100000), md5(g::text) FROM generate_series(0, 1199999) g;

VACUUM (FREEZE, ANALYZE);
