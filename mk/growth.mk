# make test-growth                          planning and start-up, at two sizes, against stock's
# make test-growth GROWTH='partitions* *cte*'   some cases; GROWTH=--help has the options
# make test-growth PG=18                    on that major version; or set PG_CONFIG

.PHONY: test-growth
test-growth:
	@set -f; $(SJ_ROOT)/test/growth/run $(GROWTH)
