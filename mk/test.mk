# make test                       everything, on a throwaway cluster
# make test TESTS='traps set*'    some regression tests or suites
# make test PG=18                 on that major version; or set PG_CONFIG
# make test COPT=-Werror          with more compiler options
# make test NEEDS='jit icu tap'   fail, and do not skip, what needs those
# make test-all                   on each of PG_VERSIONS, from conda-forge if need be
#
# scripts/run-tests says how to add a test or a suite.

.PHONY: test test-all
test:
	@set -f; $(SJ_ROOT)/scripts/run-tests $(TESTS)

test-all:
	@$(SJ_ROOT)/scripts/sum-results $(foreach v,$(PG_VERSIONS),'make -C $(SJ_ROOT) test PG=$(v)')
