# make demo    a few queries off and on, on a throwaway cluster; takes PG=18

.PHONY: demo
demo:
	@echo 'Building pg_semijoin and starting a throwaway cluster ...'
	@$(SJ_ROOT)/scripts/with-cluster -c shared_buffers=512MB psql -f $(SJ_ROOT)/demo/demo.sql
