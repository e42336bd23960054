-- A statement with hints for pg_hint_plan is not rewritten.  It has no package,
-- so its setting stands in for it.
SET pg_semijoin.mode = force;
\set hinted '/*+ SeqScan(r) */ SELECT id FROM l WHERE k NOT IN (SELECT k FROM r)'
SELECT plan_lines(:'hinted', 'Rewritten');
SET pg_hint_plan.enable_hint = on;
SELECT plan_lines(:'hinted', 'Rewritten'), same_rows(:'hinted');
SELECT reason FROM pg_semijoin_explain(:'hinted') WHERE feature = 'rewrite_to_semijoin';
SELECT plan_lines(query, 'Rewritten') FROM forms WHERE name = 'not_in';
