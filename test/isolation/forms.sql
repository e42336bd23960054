-- The conditions on table l that each_form.spec goes through, one per run.
-- Run after test/prelude.sql.
CREATE TABLE forms (name text, pattern text, condition text);
INSERT INTO forms VALUES
  ('semi', 'SemiJoin.*Join Type: Semi', 'EXISTS (SELECT FROM r WHERE r.k = l.k)'),
  ('anti', 'SemiJoin.*Join Type: Anti', 'NOT EXISTS (SELECT FROM r WHERE r.k = l.k)'),
  ('semi_residual', 'Join Type: Semi.*Residual',
   'EXISTS (SELECT FROM r WHERE r.k = l.k AND r.v #+ l.v = 50)'),
  ('anti_residual', 'Join Type: Anti.*Residual',
   'NOT EXISTS (SELECT FROM r WHERE r.k = l.k AND r.v #+ l.v = 50)'),
  ('semi_summary', 'Join Type: Semi.*Witnesses',
   'EXISTS (SELECT FROM r WHERE r.k = l.k AND r.v > l.v)'),
  ('anti_summary', 'Join Type: Anti.*Witnesses',
   'NOT EXISTS (SELECT FROM r WHERE r.k = l.k AND r.v > l.v)'),
  ('other_value', 'Join Type: Semi.*Witnesses',
   'EXISTS (SELECT FROM r WHERE r.k = l.k AND r.v <> l.v)'),
  ('summary_without_key', 'Join Type: Anti.*Witnesses',
   'NOT EXISTS (SELECT FROM r WHERE r.v > l.v)'),
  ('summary_of_own_table', 'Join Type: Anti.*Witnesses',
   'NOT EXISTS (SELECT FROM l later WHERE later.k = l.k AND later.v > l.v)'),
  ('two_joins', 'SemiJoin.*SemiJoin',
   'EXISTS (SELECT FROM r WHERE r.k = l.k) AND NOT EXISTS (SELECT FROM r WHERE r.v > l.v)'),
  ('grouped_right_side', 'SemiJoin', 'k IN (SELECT k FROM r GROUP BY k HAVING count(*) = 2)'),
  ('self_join', 'min\(', 'k IN (SELECT a.k FROM r a JOIN r b ON a.k = b.k AND a.v <> b.v)'),
  ('not_exists_self_join', 'min\(',
   'NOT EXISTS (SELECT FROM r a JOIN r b ON a.k = b.k AND a.v <> b.v WHERE a.k = l.k)'),
  -- These must keep stock's subquery, so there is nothing to look for.
  ('not_in', NULL, 'k NOT IN (SELECT k FROM r)'),
  ('not_in_nothing', NULL, 'k NOT IN (SELECT k FROM r WHERE v < 0)'),
  ('not_in_two_columns', NULL, '(k, v) NOT IN (SELECT k, v + 10 FROM r)'),
  ('not_in_correlated', NULL, 'k NOT IN (SELECT k FROM r WHERE r.v < l.v)'),
  ('not_in_own_table', NULL, 'v NOT IN (SELECT max(v) - 10 FROM l GROUP BY k)'),
  ('not_in_self_join', 'min\(',
   'k NOT IN (SELECT a.k FROM r a JOIN r b ON a.k = b.k AND a.v <> b.v)'),
  ('lookup_under_or', 'Lookup Key',
   'id = 0 OR EXISTS (SELECT FROM r WHERE r.k = l.k AND r.v + l.v = 50)'),
  ('lookup_of_own_table', 'Lookup Key', 'v < (SELECT max(v) FROM l o WHERE o.k = l.k)'),
  ('lookup_for_all', 'Lookup Keeps', 'id = 0 OR v > ALL (SELECT v FROM r)'),
  ('lookup_of_left_value', 'Lookup Key', 'id = 0 OR k NOT IN (SELECT k FROM r WHERE r.v < l.v)'),
  ('cached_result', 'Cache Key', '(SELECT count(*) FROM r WHERE r.v < l.v) = 8'),
  ('left_join_is_null', 'Join Type: Anti',
   'id IN (SELECT a.id FROM l a LEFT JOIN r ON r.k = a.k WHERE r.id IS NULL)');

-- Like ids(), with the condition of the form that isolation.form names for %s.
CREATE FUNCTION ids_of_form(template text) RETURNS int[] LANGUAGE sql AS $$
  SELECT ids(format(template, condition), pattern) FROM forms
  WHERE name = current_setting('isolation.form')
$$;
