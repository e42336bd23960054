-- Tables for queries.sql. Names and data are made up.

-- keyset_anti_join
CREATE TABLE ks_documents AS SELECT '$' || md5(g::text) AS ref, 'body ' || g AS body FROM generate_series(1, 350000) g;
ALTER TABLE ks_documents ADD PRIMARY KEY (ref);
CREATE TABLE ks_links AS SELECT '$' || md5((g * 2)::text) AS ref, g % 3 AS kind FROM generate_series(1, 175000) g;
ALTER TABLE ks_links ADD PRIMARY KEY (ref);

-- grouped_count_join
CREATE TABLE gc_loads AS SELECT g AS id, 'load' || g AS label FROM generate_series(1, 50000) g;
ALTER TABLE gc_loads ADD PRIMARY KEY (id);
CREATE TABLE gc_crates AS SELECT g AS id, 1 + (g::bigint * 7919 % 49999)::int AS load_id FROM generate_series(1, 500000) g;
CREATE INDEX ON gc_crates (load_id);

-- failed_letters_limit. The busiest sender's letters rarely fail.
CREATE TABLE fl_letters AS SELECT g AS id, CASE WHEN g % 3 = 0 THEN 3 ELSE 4 + g % 2000 END AS sender_id, g % 11 AS topic, 'letter ' || g AS heading FROM generate_series(1, 450000) g;
ALTER TABLE fl_letters ADD PRIMARY KEY (id);
CREATE INDEX ON fl_letters (sender_id);
CREATE TABLE fl_receipts AS
SELECT g AS id, g * 30 - (g % 400 <> 0)::int AS letter_id, CASE WHEN g % 4 = 0 THEN 'failed' WHEN g % 25 = 0 THEN 'returned' ELSE 'sent' END AS outcome FROM generate_series(1, 15000) g;
CREATE INDEX ON fl_receipts (letter_id);
CREATE INDEX ON fl_receipts (outcome);

-- A warehouse: facts by month, and under a BRIN index
CREATE TABLE wh_days AS SELECT g AS id, date '2022-01-01' + g AS day, extract(year FROM date '2022-01-01' + g)::int AS year,
       extract(month FROM date '2022-01-01' + g)::int AS month, g % 91 = 0 AS holiday FROM generate_series(0, 1439) g;
ALTER TABLE wh_days ADD PRIMARY KEY (id);
CREATE TABLE wh_sales (day_id int, shop int, item int, cents int) PARTITION BY RANGE (day_id);
SELECT format('CREATE TABLE wh_sales_%s PARTITION OF wh_sales FOR VALUES FROM (%s) TO (%s)', g, g * 30, g * 30 + 30) FROM generate_series(0, 47) g \gexec
INSERT INTO wh_sales SELECT g / 1500, g % 200, g * 7 % 5000, g % 997 FROM generate_series(0, 2159999) g;
CREATE TABLE wh_log AS SELECT g / 1500 AS day_id, g % 200 AS shop, g % 997 AS cents FROM generate_series(0, 2159999) g;
CREATE INDEX ON wh_log USING brin (day_id) WITH (pages_per_range = 32);

SELECT setseed(0.5);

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

-- Tickets in spaces, with notes
CREATE TABLE tickets AS
SELECT g AS id, 1 + (random() ^ 2.5 * 499)::int AS space_id, CASE WHEN random() < .13 THEN 1 + (random() * 3)::int ELSE 5 END AS phase_id,
       timestamp '2022-01-01' + g * interval '8 min' AS opened, repeat(md5(g::text), 6) AS body
FROM generate_series(1, 300000) g;
ALTER TABLE tickets ADD PRIMARY KEY (id);
CREATE INDEX ON tickets (space_id);
CREATE INDEX ON tickets (phase_id);
CREATE TABLE ticket_notes AS SELECT g AS id, 1 + (random() * 299999)::int AS ticket_id, md5(g::text) || md5((-g)::text) AS body FROM generate_series(1, 400000) g ORDER BY 2;
CREATE INDEX ON ticket_notes (ticket_id);

-- For losses.sql.  The bodies have 5 to 8 kB, and lie in the TOAST table.
CREATE TABLE products AS SELECT g AS id, 'sku-' || g AS sku, g % 100 AS price FROM generate_series(1, 20000) g;
ALTER TABLE products ADD PRIMARY KEY (id);
CREATE TABLE articles AS
SELECT g AS id, 1 + g % 1000 AS author_id, g / 2 AS story, g % 100 AS section, g || left(words, 5000 + g * 7 % 3001) AS body
FROM generate_series(1, 5000) g, (SELECT string_agg(md5(i::text), ' ') AS words FROM generate_series(1, 250) i) w;
ALTER TABLE articles ADD PRIMARY KEY (id);
CREATE TABLE daily (day int, id int, customer int, kind int) PARTITION BY RANGE (day);
SELECT format('CREATE TABLE daily_%s PARTITION OF daily FOR VALUES FROM (%s) TO (%s)', g, g, g + 1) FROM generate_series(0, 364) g \gexec
INSERT INTO daily SELECT g % 365, g, g % 50000, g % 7 FROM generate_series(1, 36500) g;
CREATE INDEX ON daily (customer);
CREATE TABLE digests AS SELECT g AS id, md5(g::text) AS t FROM generate_series(1, 100000) g;
CREATE INDEX ON digests (id);
CREATE INDEX ON digests (t);
CREATE TABLE toasted_keys (t text);
ALTER TABLE toasted_keys ALTER t SET STORAGE EXTERNAL;
INSERT INTO toasted_keys SELECT repeat(md5(g::text), 3000) FROM generate_series(1, 1000) g;

VACUUM (FREEZE, ANALYZE);
