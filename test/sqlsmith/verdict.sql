-- Reads the server's log after a run of SQLsmith, and prints "ok" or "not ok" for each check.
CREATE TEMP TABLE log (
  at text, role text, db text, pid text, client text, session text, line text, tag text, started text,
  vxid text, xid text, severity text, sqlstate text, message text, detail text, hint text,
  internal_query text, internal_at text, context text, query text, query_at text, location text,
  application text, backend text, leader text, query_id text);
COPY log FROM 'log/smith.csv' (FORMAT csv, ENCODING 'LATIN1');

-- Each feature has a setting that can be forced.  SQLsmith's own reading of the catalog does not count.
SELECT format('%s %s applied, %s times', CASE count(message) WHEN 0 THEN 'not ok' ELSE 'ok' END, feature, count(message))
FROM pg_settings CROSS JOIN substring(name FROM '^pg_semijoin\.(.*)') feature
LEFT JOIN log ON message = format('pg_semijoin: %s applied', feature) AND application = 'sqlsmith::dut'
WHERE 'force' = ANY (enumvals) AND feature <> 'mode'
GROUP BY feature ORDER BY feature;

-- Stock raises internal errors too, for some nonsensical arguments to functions.
CREATE FUNCTION pg_temp.stock_error(query text) RETURNS text LANGUAGE plpgsql AS $$
BEGIN
  SET LOCAL ROLE regress_smith;
  EXECUTE query;
  RAISE 'none';
EXCEPTION WHEN OTHERS THEN
  RETURN SQLERRM;
END $$;

SET client_min_messages = error;
CREATE TEMP TABLE faults AS
  SELECT message, coalesce(query, detail, '') AS query,
         CASE WHEN severity = 'PANIC' OR message ~ '^server process .* (was terminated|exited)|terminated by signal' THEN 'crash'
              WHEN severity = 'WARNING' AND message ~ 'leak|still|problem in|past chunk end' THEN 'leak'
              WHEN message ~ '^pg_semijoin self-check failed' THEN 'failed self-check'
              WHEN sqlstate NOT LIKE 'XX%' THEN NULL
              WHEN message IS DISTINCT FROM pg_temp.stock_error(query) THEN 'new internal error'
         END AS kind
  FROM log;

-- The shortest query stands for its kind.
SELECT coalesce((SELECT concat('not ok no ', kind, E'\n', regexp_replace(message || E'\n' || query, '^', '# ', 'gn'))
                 FROM faults f WHERE f.kind = k.kind ORDER BY length(query) LIMIT 1),
                'ok no ' || kind)
FROM unnest('{crash, leak, failed self-check, new internal error}'::text[]) k (kind);
