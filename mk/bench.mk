# make bench                        every group but the sweep and calibration
# make bench ONLY='q95 workloads'   some queries or groups; ONLY=list names them
# make bench ONLY=sweep             all TPC-DS and TPC-H queries; resumes
# make bench PG=18                  on that major version; or set PG_CONFIG
# make bench LIMIT=2                stop stock and DuckDB after 2 seconds
# make bench DUCKDB=no              leave DuckDB out
# make bench BENCH_DATA=DIR         keep the generated data there

.PHONY: bench
bench:
	@set -f; $(SJ_ROOT)/bench/run $(if $(LIMIT),--limit $(LIMIT)) \
		$(if $(filter no,$(DUCKDB)),--no-duckdb) $(ONLY)
