# make test-surroundings          each statement of the tests in one surrounding or a few
# make test-surroundings SURROUNDINGS='--minutes 30 --seed 7' SERVER=assert
# make test-surroundings SURROUNDINGS=--help

.PHONY: test-surroundings
test-surroundings:
	@set -f; $(SJ_ROOT)/test/surroundings/run $(SURROUNDINGS)
