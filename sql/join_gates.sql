-- The build-left gates, each on both sides of its threshold.
\set regress `echo "$SJ_ROOT"`/test/regress
\i :regress/join.sql
SET pg_semijoin.mode = on;

-- l has 1024 bytes and r has 100 pages.  In skewed, 2260 of the rows have one
-- key and the others 10 each: that is 203.5 times the average, and 80kB.
-- From version 16, CREATE TABLE AS would leave empty pages at the end.
CREATE TABLE l AS SELECT i AS k FROM generate_series(1, 256) i;
CREATE TABLE r (k int);
CREATE TABLE skewed (k int);
INSERT INTO r SELECT generate_series(1, 22600);
INSERT INTO skewed SELECT CASE WHEN k <= 2260 THEN 0 ELSE k % 2034 + 1 END FROM r;
ANALYZE l, r, skewed;
SELECT pg_relation_size('r') / 1024, pg_relation_size('skewed') / 1024;
\set exists 'SELECT * FROM l WHERE EXISTS (SELECT FROM r WHERE r.k = l.k)'
\set on_skewed 'SELECT * FROM l WHERE k < 9 AND EXISTS (SELECT FROM skewed s WHERE s.k = l.k)'

SELECT why(:'exists');
SET pg_semijoin.build_left_min_right_size = '801kB';
SELECT why(:'exists');
SET pg_semijoin.build_left_min_right_size = '800kB';
SELECT why(:'exists');

-- The right side counts by the pages that are read, whatever its filter keeps.
SELECT why('SELECT * FROM l WHERE k < 9 AND EXISTS (SELECT FROM r WHERE r.k = l.k AND r.k % 2 < 1)');
CREATE TABLE indexed (k int);
INSERT INTO indexed TABLE r;
CREATE INDEX ON indexed (k);
ANALYZE indexed;
SELECT why('SELECT * FROM l WHERE EXISTS (SELECT FROM indexed r WHERE r.k + 0 = l.k AND r.k <= 2260)');
-- Without pages, it is rows times width.
SELECT why('SELECT * FROM l WHERE k IN (SELECT * FROM generate_series(1, 2048))');
-- Partitions add up, unless pruned.
CREATE TABLE parted (k int) PARTITION BY RANGE (k);
CREATE TABLE parted_1 PARTITION OF parted FOR VALUES FROM (1) TO (11301);
CREATE TABLE parted_2 PARTITION OF parted FOR VALUES FROM (11301) TO (MAXVALUE);
INSERT INTO parted TABLE r;
ANALYZE parted;
SET pg_semijoin.keys_to_index = off;
SELECT why('SELECT * FROM l WHERE k IN (SELECT k FROM parted)');
SELECT why('SELECT * FROM l WHERE k IN (SELECT k FROM parted WHERE k < 11301)');

RESET pg_semijoin.keys_to_index;
SET pg_semijoin.build_left_min_ratio = 800;
SELECT why(:'exists');
SET pg_semijoin.build_left_min_ratio = 801;
SELECT why(:'exists');
-- The left side counts after its filters.
SELECT why(:'exists' || ' AND k < 200');
RESET pg_semijoin.build_left_min_ratio;

-- Skew declines only when both the factor and the threshold are reached.
SELECT why(:'on_skewed');
SET pg_semijoin.build_left_skew_threshold = '81kB';
SELECT why(:'on_skewed');
SET pg_semijoin.build_left_skew_threshold = '79kB';
SELECT why(:'on_skewed');
SET pg_semijoin.build_left_skew_factor = 203;
SELECT why(:'on_skewed');
SET pg_semijoin.build_left_skew_factor = 204;
SELECT why(:'on_skewed');
SET pg_semijoin.build_left_skew_factor = 0;
SELECT why(:'on_skewed');
RESET pg_semijoin.build_left_skew_factor;
SET pg_semijoin.build_left_skew_threshold = 0;
SELECT why(:'exists');

-- With all gates shut, the cheapest is reported; force, a summary and NOT IN pass.
SET pg_semijoin.build_left_min_right_size = '1TB';
SET pg_semijoin.build_left_min_ratio = 1e9;
SELECT why(:'on_skewed');
SELECT why('SELECT * FROM l WHERE EXISTS (SELECT FROM skewed s WHERE s.k / 2 = l.k AND s.k > l.k)');
SET work_mem = '64kB';
SELECT why('SELECT * FROM l WHERE k NOT IN (SELECT k FROM skewed)');
SET pg_semijoin.build_left = force;
SELECT why(:'on_skewed');

\i :regress/end.sql
