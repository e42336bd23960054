\echo Use "ALTER EXTENSION pg_semijoin UPDATE" to load this file. \quit

CREATE FUNCTION pg_semijoin_stats(
    OUT userid pg_catalog.oid,
    OUT dbid pg_catalog.oid,
    OUT queryid bigint,
    OUT feature pg_catalog.text,
    OUT plans bigint,
    OUT executions bigint,
    OUT rows_skipped bigint,
    OUT lookups_built bigint,
    OUT spills bigint,
    OUT last_refusal pg_catalog.text)
RETURNS SETOF record
AS 'MODULE_PATHNAME' LANGUAGE C PARALLEL RESTRICTED;

CREATE VIEW pg_semijoin_stats AS SELECT * FROM pg_semijoin_stats();
GRANT SELECT ON pg_semijoin_stats TO PUBLIC;

COMMENT ON VIEW pg_semijoin_stats IS
'what each feature of pg_semijoin has done for each statement';

CREATE FUNCTION pg_semijoin_stats_reset() RETURNS pg_catalog.void
AS 'MODULE_PATHNAME' LANGUAGE C;
REVOKE ALL ON FUNCTION pg_semijoin_stats_reset() FROM PUBLIC;

COMMENT ON FUNCTION pg_semijoin_stats_reset() IS 'empty pg_semijoin_stats';
