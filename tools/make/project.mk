# What users and developers type. The targets that install packages do so before anything is
# compiled, and leave the compiling to a second make.
SUBMAKE = $(MAKE) --no-print-directory $(if $(filter -j%,$(MAKEFLAGS)),,-j$(shell nproc))
TESTS ?= $(UNIT_TESTS) $(wildcard tests/e2e/*.bats)
export BUILD

.PHONY: deps demo test
deps:
	tools/deps build

demo:
	@tools/deps build lab
	@echo "Building gcwhy"
	@+$(SUBMAKE) -s all lab
	@tools/lab/incident neighbour --seconds 5

test:
	@tools/deps build lab test dist
	@echo "Building gcwhy and its tests"
	@+$(SUBMAKE) -s all lab $(filter-out %.bats,$(TESTS))
	@tools/test $(TESTS)
