-- Both forms of a rewritten query see a hypothetical index, under EXPLAIN only.
CREATE EXTENSION hypopg;
SELECT count(*) FROM hypopg_create_index('CREATE INDEX ON r (id)');

SELECT name, plan_lines(q, 'btree_r_id', 'force') > 0 AS hypothetical_index,
       plan_lines(q, 'SemiJoin', 'force') AS joins, same_rows(q, 'force')
FROM forms, replace(replace(query, ' r ', ' (SELECT * FROM r WHERE id BETWEEN 4 AND 9) r '), ' r)', ' r WHERE id = 4)') p,
     regexp_replace(p, '\) r ([ab]) ', ') \1 ', 'g') q;
