-- Reads the server's log after a run of SQLsmith, and fails if we were at fault.
CREATE TEMP TABLE log (
  at text, role text, db text, pid text, client text, session text, line text, tag text, started text,
  vxid text, xid text, severity text, sqlstate text, message text, detail text, hint text,
  internal_query text, internal_at text, context text, query text, query_at text, location text,
  application text, backend text, leader text, query_id text);
COPY log FROM 'log/smith.csv' (FORMAT csv, ENCODING 'LATIN1');

SELECT substring(message FROM '^pg_semijoin: (\w+) applied') AS feature, count(*) AS applied
FROM log WHERE message ~ '^pg_semijoin: \w+ applied' GROUP BY 1 ORDER BY 1;

-- Stock raises internal errors too, for some nonsensical arguments to functions.
CREATE FUNCTION pg_temp.stock_error(query text) RETURNS text LANGUAGE plpgsql AS $$
BEGIN
  SET LOCAL ROLE regress_smith;
  EXECUTE query;
  RAISE 'none';
EXCEPTION WHEN OTHERS THEN
  RETURN SQLERRM;
END $$;

CREATE TEMP TABLE faults AS
  SELECT message, coalesce(query, detail) AS query FROM log
  WHERE CASE WHEN sqlstate LIKE 'XX%' THEN message IS DISTINCT FROM pg_temp.stock_error(query)
             ELSE severity = 'PANIC' OR message ~ 'terminated by signal' END;

SELECT count(*) FILTER (WHERE severity = 'ERROR') AS errors,
       count(*) FILTER (WHERE sqlstate LIKE 'XX%') AS internal_errors,
       (SELECT count(*) FROM faults) AS crashes_and_internal_errors_of_ours
FROM log;

DO $$
DECLARE
  fault record;
BEGIN
  FOR fault IN SELECT * FROM faults ORDER BY length(query) LOOP
    RAISE '%', fault.message USING DETAIL = coalesce(fault.query, '');
  END LOOP;
  IF NOT EXISTS (SELECT FROM log WHERE message ~ '^pg_semijoin: \w+ applied') THEN
    RAISE 'no feature ever applied';
  END IF;
END $$;
