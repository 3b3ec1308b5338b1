# `make test` and `make test-all`. TESTS='FILE...' names the only ones to run.
e2e = $(patsubst %,tests/e2e/%.bats,$(1))

# These mostly wait, and do not mind a busy machine. The longest come first, to end together.
TOLERANT_TESTS = $(call e2e,watch formats faults collectors jvm top containers errors recordings \
	logs triage layers)
# These want a CPU each. By their turn the unit tests have been built.
PAIRED_TESTS = $(call e2e,alerts stacks) $(UNIT_TESTS)
# These are left to `make test-all`. The emulated kernels take one CPU, and the rest the other.
LONG_TESTS = $(call e2e,kernels dist races install)
# Any other file has the machine to itself. These take a minute each, and are left to test-all too.
LONG_QUIET_TESTS = $(call e2e,sources memory servers)
QUIET_TESTS = $(filter-out $(TOLERANT_TESTS) $(PAIRED_TESTS) $(LONG_TESTS),$(TESTS))

test: TESTS ?= $(filter-out $(LONG_TESTS) $(LONG_QUIET_TESTS), \
	$(UNIT_TESTS) $(wildcard tests/e2e/*.bats))
test-all: TESTS ?= $(UNIT_TESTS) $(wildcard tests/e2e/*.bats)

.PHONY: test test-all
test test-all:
	@tools/deps build lab test $(if $(filter $(LONG_TESTS),$(TESTS)),vm dist) \
		$(if $(filter $(call e2e,servers),$(TESTS)),servers)
	@echo "Building gcwhy and its tests"
	@+$(SUBMAKE) -s all lab
	@tools/test --jobs 3 $(filter $(TESTS),$(TOLERANT_TESTS)) \
		--jobs 2 $(filter $(TESTS),$(PAIRED_TESTS)) \
		--jobs 1 $(QUIET_TESTS) \
		--jobs 2 $(filter $(TESTS),$(LONG_TESTS))
