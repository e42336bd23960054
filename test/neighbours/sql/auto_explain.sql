-- auto_explain prints the plan after the executor has finished with it.
SET pg_semijoin.mode = force;
SET auto_explain.log_min_duration = '1h';
SET auto_explain.log_analyze = on;
SET auto_explain.log_verbose = on;
SET auto_explain.log_buffers = on;
SET auto_explain.log_nested_statements = on;

CREATE FUNCTION logged_joins(query text, format text) RETURNS bigint LANGUAGE plpgsql AS $$
DECLARE
  -- The cluster's log is beside its data directory.
  start int8 := (pg_stat_file('../server.log')).size;
BEGIN
  PERFORM set_config('auto_explain.log_format', format, true);
  SET LOCAL auto_explain.log_min_duration = 0;
  PERFORM rows_under(query, NULL);
  SET LOCAL auto_explain.log_min_duration = '1h';
  RETURN count(*) FROM regexp_matches(pg_read_file('../server.log', start, 10000000), 'Keys Built"?: [1-9]', 'g');
END $$;

SELECT name, logged_joins(query, 'text') AS text, logged_joins(query, 'json') AS json FROM forms;
