\echo Use "ALTER EXTENSION pg_semijoin UPDATE" to load this file. \quit

-- A function cannot gain columns, and dropping it would fail if a user's view
-- calls it.  Such a view follows the function to its new name.
ALTER FUNCTION pg_semijoin_status() RENAME TO pg_semijoin_status_1_0;

COMMENT ON FUNCTION pg_semijoin_status_1_0() IS
'pg_semijoin_status() with the columns of version 1.0, for views that were made then';

CREATE FUNCTION pg_semijoin_status(
    OUT version pg_catalog.text,
    OUT mode pg_catalog.text,
    OUT rewrite_self_join pg_catalog.text,
    OUT build_left pg_catalog.text,
    OUT summary_join pg_catalog.text,
    OUT rewrite_to_semijoin pg_catalog.text,
    OUT preloaded boolean,
    OUT detail pg_catalog.text,
    OUT subquery_lookup pg_catalog.text,
    OUT join_filter pg_catalog.text,
    OUT keys_to_index pg_catalog.text,
    OUT enabled boolean,
    OUT stats_scope pg_catalog.text)
AS 'MODULE_PATHNAME' LANGUAGE C PARALLEL RESTRICTED;

COMMENT ON FUNCTION pg_semijoin_status() IS
'the mode of each feature, and whether new sessions will load pg_semijoin';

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
