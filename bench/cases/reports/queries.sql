-- Shapes from public reports of slow queries, over schema.sql. Names and data are made up.

-- name: dedupe_min_ctid
-- feature: lookups
DELETE FROM imported x WHERE x.ctid <> (SELECT min(y.ctid) FROM imported y WHERE y.ref = x.ref);

-- name: anti_join_one_row_estimate
-- feature: lookups
SELECT p.id, count(*) OVER () FROM photos p
WHERE NOT EXISTS (SELECT FROM photo_marks m WHERE m.photo_id = p.id AND m.marker_id = 1 AND m.mark = 4)
LIMIT 20;

-- name: exists_or_path
-- feature: lookups
SELECT * FROM places p WHERE EXISTS (SELECT FROM places c WHERE c.lineage = concat(p.lineage, '/', p.id)) OR p.sort = 2;

-- name: distinct_left_join_or
-- feature: spellings
SELECT DISTINCT d.* FROM drives d LEFT JOIN drive_pages p ON p.drive_id = d.id WHERE p.charity_id = 7 OR d.charity_id = 7;

-- name: distinct_two_collections
-- feature: spellings
SELECT DISTINCT c.* FROM chefs c
LEFT JOIN dishes d ON d.chef_id = c.id
LEFT JOIN ratings r ON r.chef_id = c.id
WHERE d.label LIKE 'dish1%' AND r.remark LIKE 'note2%'
ORDER BY c.id;

-- name: wide_distinct_count
-- feature: spellings
SELECT count(*) FROM (
  SELECT DISTINCT p.* FROM papers p JOIN paper_labs pl ON pl.paper_id = p.id JOIN labs l ON l.id = pl.lab_id
  WHERE l.institute_id IN (1, 2)) page;

-- name: update_from_fan_out
-- feature: spellings
UPDATE outbox SET live = false
FROM outbox o JOIN terminals t ON t.id = o.terminal_id JOIN work_orders w ON w.id = o.order_id
     LEFT JOIN replies r ON r.terminal_id = o.terminal_id AND r.order_id = o.order_id
WHERE t.hardware_id = 1 AND outbox.live AND (r.answer IS NULL OR r.answer = 'later') AND outbox.terminal_id = o.terminal_id;

-- name: in_ordered_subquery
-- feature: spellings
SELECT a.tag FROM air_tags a
WHERE a.parcel_id IN (SELECT id FROM parcels WHERE depot_id IN (0, 1) ORDER BY id) AND a.tag = 'A69999';

-- name: correlated_in_on
-- feature: spellings
SELECT g.id, g.label FROM goods g
WHERE EXISTS (SELECT FROM sales s
              JOIN sale_goods sg ON sg.sale_id = s.id AND sg.good_id = g.id
              JOIN buyers b ON b.id = s.buyer_id
              WHERE (NOT s.abroad OR s.agent_id = 3) AND NOT s.void AND b.district IN (5, 77, 901, 1400, 2222))
ORDER BY lower(g.label) LIMIT 100;

-- name: in_or_in
-- feature: keys
SELECT * FROM parcels
WHERE id IN (SELECT parcel_id FROM air_tags WHERE tag IN ('A10', 'A2000', 'A60000'))
   OR id IN (SELECT parcel_id FROM sea_tags WHERE tag IN ('S77', 'S150000'));

-- name: in_or_column
-- feature: keys
SELECT id FROM parcels WHERE id IN (SELECT parcel_id FROM air_tags WHERE tag = 'A2000') OR handler_id = 4242 LIMIT 5000;

-- name: in_and_in_or_in
-- feature: keys
SELECT p.* FROM parcels p
WHERE p.id IN (SELECT parcel_id FROM parcel_grants WHERE viewer_id = 42)
  AND (p.id IN (SELECT parcel_id FROM parcel_grants WHERE viewer_id BETWEEN 1000 AND 2000)
       OR p.id IN (SELECT parcel_id FROM air_tags WHERE tag < 'A4'))
ORDER BY p.label DESC LIMIT 5;

-- name: policy_pair_in
-- feature: keys
SELECT * FROM my_profiles;

-- name: exists_near_few_points
-- feature: keys
SELECT s.id FROM sightings s WHERE EXISTS (SELECT FROM targets t WHERE s.cell BETWEEN t.cell - 5 AND t.cell + 5);
