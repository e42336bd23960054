-- The same tables with only their primary keys.
SELECT format('DROP INDEX %I', indexname) FROM pg_indexes WHERE indexname LIKE 'fk\_%' \gexec
