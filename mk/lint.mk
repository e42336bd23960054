# make lint                     formatting and linters for C, shell, Perl, Python and CI
# make lint CHECKS=clang-tidy   some of them

.PHONY: lint
lint:
	@$(SJ_ROOT)/scripts/lint $(CHECKS)
