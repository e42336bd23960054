-- The join's expressions and its children's are compiled, and inlined.
SET jit = on;
SET jit_above_cost = 0;
SET jit_inline_above_cost = 0;
SET jit_optimize_above_cost = -1;

SELECT name, same_rows(query, 'force'), plan_lines(query, 'SemiJoin', 'force') AS joins,
       plan_property(query, 'Functions', 'force')::int > 0 AS compiled
FROM forms;
