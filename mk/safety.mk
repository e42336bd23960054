# The long checks that no answer changes and nothing crashes.
#
# make test-generator GENERATOR='--seed 7 --queries 1000000'
# make test-core                  PostgreSQL's own regression suite, off and force
# make test-memory [TESTS=...]    make test with assertions, then with ASan and UBSan
# make test-sqlsmith [QUERIES=3000 | MINUTES=30] [SEED=1]
# make test-guards [GUARDS=...] [EVERY=10 [OFFSET=1]] [TESTS=...]
#                                 take out each guard in turn, and see an answer change
#
# test-core, test-memory and test-sqlsmith build a server from Debian's source
# package, once.  SERVER=assert or SERVER=sanitize says which.

.PHONY: test-generator test-core test-memory test-sqlsmith test-guards
test-generator:
	@$(SJ_ROOT)/scripts/run-tests generator

test-core:
	@$(SJ_ROOT)/test/core/run

test-memory:
	@set -f; $(SJ_ROOT)/test/sanitizers/run $(TESTS)

test-sqlsmith:
	@$(SJ_ROOT)/test/sqlsmith/run

test-guards:
	@set -f; $(SJ_ROOT)/test/guards/run $(GUARDS)
