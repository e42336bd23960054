\echo Use "CREATE EXTENSION pg_semijoin" to load this file. \quit

-- Creating a C function loads its library, so this session can use the
-- settings at once.

CREATE FUNCTION pg_semijoin_explain(query pg_catalog.text)
RETURNS TABLE (feature pg_catalog.text, applied boolean,
               reason pg_catalog.text, detail pg_catalog.text)
AS 'MODULE_PATHNAME' LANGUAGE C STRICT ROWS 3;

COMMENT ON FUNCTION pg_semijoin_explain(pg_catalog.text) IS
'what pg_semijoin would do with a statement, and why';

CREATE FUNCTION pg_semijoin_explain(query pg_catalog.text, catch_errors boolean)
RETURNS TABLE (feature pg_catalog.text, applied boolean,
               reason pg_catalog.text, detail pg_catalog.text)
AS 'MODULE_PATHNAME' LANGUAGE C STRICT ROWS 3;

COMMENT ON FUNCTION pg_semijoin_explain(pg_catalog.text, boolean) IS
'what pg_semijoin would do with a statement, or the error that it raises';

CREATE FUNCTION pg_semijoin_status(
    OUT version pg_catalog.text,
    OUT mode pg_catalog.text,
    OUT rewrite_self_join pg_catalog.text,
    OUT build_left pg_catalog.text,
    OUT summary_join pg_catalog.text,
    OUT rewrite_to_semijoin pg_catalog.text,
    OUT preloaded boolean,
    OUT detail pg_catalog.text)
AS 'MODULE_PATHNAME' LANGUAGE C PARALLEL RESTRICTED;

COMMENT ON FUNCTION pg_semijoin_status() IS
'the mode of each feature, and whether new sessions will load pg_semijoin';

CREATE FUNCTION pg_semijoin_preload(enabled boolean DEFAULT true)
RETURNS pg_catalog.void
AS 'MODULE_PATHNAME' LANGUAGE C;

COMMENT ON FUNCTION pg_semijoin_preload(boolean) IS
'load pg_semijoin in the new sessions of this database, or stop doing so';

-- Say what is left to do, unless the library is preloaded.
CREATE FUNCTION pg_semijoin_install_notice() RETURNS pg_catalog.void
AS 'MODULE_PATHNAME' LANGUAGE C;
SELECT pg_semijoin_install_notice();
DROP FUNCTION pg_semijoin_install_notice();
