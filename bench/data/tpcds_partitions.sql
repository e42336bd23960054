-- TPC-DS's primary keys, and its fact tables partitioned by month.
SELECT format('ALTER TABLE %s ADD PRIMARY KEY (%s)', name, key)
FROM (VALUES
	('call_center', 'cc_call_center_sk'), ('catalog_page', 'cp_catalog_page_sk'),
	('customer', 'c_customer_sk'), ('customer_address', 'ca_address_sk'),
	('customer_demographics', 'cd_demo_sk'), ('date_dim', 'd_date_sk'),
	('household_demographics', 'hd_demo_sk'), ('income_band', 'ib_income_band_sk'),
	('item', 'i_item_sk'), ('promotion', 'p_promo_sk'), ('reason', 'r_reason_sk'),
	('ship_mode', 'sm_ship_mode_sk'), ('store', 's_store_sk'), ('time_dim', 't_time_sk'),
	('warehouse', 'w_warehouse_sk'), ('web_page', 'wp_web_page_sk'), ('web_site', 'web_site_sk')
) dimensions (name, key) \gexec

-- A key of a partitioned table must include the day, which may be NULL here.  So each partition
-- has the table's key, and a default partition takes the rows without a day.
CREATE PROCEDURE pg_temp.partition_by_month(name text, day text, key text) LANGUAGE plpgsql AS $$
DECLARE
	month record;
	child regclass;
BEGIN
	EXECUTE format('ALTER TABLE %I RENAME TO whole', name);
	EXECUTE format('CREATE TABLE %I (LIKE whole) PARTITION BY RANGE (%I)', name, day);
	EXECUTE format('CREATE TABLE %I PARTITION OF %I DEFAULT', name || '_undated', name);
	FOR month IN EXECUTE format(
		'SELECT to_char(d_date, ''YYYY_MM'') AS name, min(d_date_sk) AS first, max(d_date_sk) AS last
		 FROM date_dim GROUP BY 1
		 HAVING max(d_date_sk) >= (SELECT min(%1$I) FROM whole) AND min(d_date_sk) <= (SELECT max(%1$I) FROM whole)',
		day)
	LOOP
		EXECUTE format('CREATE TABLE %I PARTITION OF %I FOR VALUES FROM (%s) TO (%s)',
					   name || '_' || month.name, name, month.first, month.last + 1);
	END LOOP;
	EXECUTE format('INSERT INTO %I TABLE whole; DROP TABLE whole', name);
	FOR child IN SELECT relid FROM pg_partition_tree(name::regclass) WHERE isleaf LOOP
		EXECUTE format('ALTER TABLE %s ADD PRIMARY KEY (%s)', child, key);
	END LOOP;
END $$;

CALL pg_temp.partition_by_month('store_sales', 'ss_sold_date_sk', 'ss_item_sk, ss_ticket_number');
CALL pg_temp.partition_by_month('store_returns', 'sr_returned_date_sk', 'sr_item_sk, sr_ticket_number');
CALL pg_temp.partition_by_month('catalog_sales', 'cs_sold_date_sk', 'cs_item_sk, cs_order_number');
CALL pg_temp.partition_by_month('catalog_returns', 'cr_returned_date_sk', 'cr_item_sk, cr_order_number');
CALL pg_temp.partition_by_month('web_sales', 'ws_sold_date_sk', 'ws_item_sk, ws_order_number');
CALL pg_temp.partition_by_month('web_returns', 'wr_returned_date_sk', 'wr_item_sk, wr_order_number');
CALL pg_temp.partition_by_month('inventory', 'inv_date_sk', 'inv_date_sk, inv_item_sk, inv_warehouse_sk');

VACUUM (FREEZE, ANALYZE);
