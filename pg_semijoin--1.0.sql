\echo Use "CREATE EXTENSION pg_semijoin" to load this file. \quit

LOAD 'MODULE_PATHNAME';
