# make bench                        the groups that run by default
# make bench ONLY='q95 workloads'   some queries or groups; ONLY=list names them
# make bench ONLY=sweep             all TPC-DS and TPC-H queries; resumes
# make bench ONLY=sweep SCALE=3     the same, on tables larger than shared_buffers
# make bench ONLY=search SEED=2 COUNT=5000 START=0    search for losses
# make bench ONLY=search PIECES='not_in limit'        only the cases made of those
# make bench PG=18                  on that major version; or set PG_CONFIG
# make bench LIMIT=2                stop stock and DuckDB after 2 seconds
# make bench DUCKDB=no              leave DuckDB out
# make bench BENCH_DATA=DIR         keep the generated data there
#
# bench/run describes BENCH_HOST and BENCH_LIBRARY.

.PHONY: bench
bench:
	@set -f; BENCH_SCALE=$(SCALE) $(SJ_ROOT)/bench/run $(if $(LIMIT),--limit $(LIMIT)) \
		$(if $(SEED),--seed $(SEED)) $(if $(COUNT),--count $(COUNT)) \
		$(if $(START),--start $(START)) $(if $(PIECES),--pieces '$(PIECES)') \
		$(if $(filter no,$(DUCKDB)),--no-duckdb) $(ONLY)
