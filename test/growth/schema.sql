-- Tables of three rows, which the planner takes for large ones.  So each feature
-- is worth its planning, and running a statement costs little but its start-up.
CREATE EXTENSION pg_semijoin;
CREATE ROLE reader;
ALTER DEFAULT PRIVILEGES GRANT SELECT ON TABLES TO reader;

CREATE TABLE sizes (name regclass, estimate real);

CREATE PROCEDURE make_table(name text, estimate real, partitions int DEFAULT 0) LANGUAGE plpgsql AS $$
BEGIN
  EXECUTE format('CREATE TABLE %I (id int PRIMARY KEY, k int, v int, code text) %s', name,
                 CASE WHEN partitions > 0 THEN 'PARTITION BY RANGE (id)' END);
  INSERT INTO sizes VALUES (name::regclass, estimate);
  FOR i IN 1..partitions LOOP
    EXECUTE format('CREATE TABLE %I PARTITION OF %I FOR VALUES FROM (%s) TO (%s)',
                   name || '_' || i, name, CASE i WHEN 1 THEN 0 ELSE i * 10 END, i * 10 + 10);
    INSERT INTO sizes VALUES ((name || '_' || i)::regclass, estimate / partitions);
  END LOOP;
  EXECUTE format('INSERT INTO %I SELECT g, g, g + 10, 1 FROM generate_series(1, 3) g', name);

  -- These rows are deleted again, but leave each partition a page and statistics.
  FOR i IN 2..partitions LOOP
    EXECUTE format('INSERT INTO %I SELECT g, g, g + 10, 1 FROM generate_series(%s, %2$s + 2) g', name, i * 10);
  END LOOP;
END $$;

CALL make_table('few', 10);
CALL make_table('small', 1000);
CALL make_table('large', 1000000);
CALL make_table('small_50', 1000, 50);
CALL make_table('small_500', 1000, 500);
CALL make_table('large_50', 1000000, 50);
CALL make_table('large_500', 1000000, 500);
SELECT format('CREATE TABLE wide (%s)', string_agg(format('c%s int NOT NULL DEFAULT 0', g), ', '))
FROM generate_series(1, 400) g \gexec
INSERT INTO wide DEFAULT VALUES;
ANALYZE;

SELECT format('DELETE FROM %s WHERE id > 3', name) FROM sizes \gexec
INSERT INTO sizes VALUES ('wide', 1000000);
UPDATE pg_class SET reltuples = estimate, relpages = 1 FROM sizes WHERE oid = name;

-- Only "reader" is subject to these.
SELECT format('ALTER TABLE %s ENABLE ROW LEVEL SECURITY', name),
       format('CREATE POLICY member ON %s USING (id = 1 OR id IN (SELECT id FROM few))', name)
FROM sizes WHERE name::text ~ '^(small|large)(_\d+)?$' \gexec

SELECT format('CREATE VIEW %s_%s_%s WITH (security_barrier = %s) AS SELECT * FROM %s WHERE v <> -%3$s',
              base, kind, g, (kind = 'barrier')::text,
              CASE g WHEN 1 THEN base ELSE concat_ws('_', base, kind, g - 1) END)
FROM unnest('{small, large}'::text[]) base, unnest('{view, barrier}'::text[]) kind, generate_series(1, 80) g
ORDER BY g \gexec
