"""Generated existence queries, compared between stock PostgreSQL and pg_semijoin."""
