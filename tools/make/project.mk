# What users and developers type. The targets that install packages do so before anything is
# compiled, and leave the compiling to a second make.
SUBMAKE = $(MAKE) --no-print-directory $(if $(filter -j%,$(MAKEFLAGS)),,-j$(shell nproc))
TESTS ?= $(UNIT_TESTS) $(wildcard tests/e2e/*.bats)
# These do not mind a busy machine, so the emulated kernels run beside the rest of them.
EMULATED = $(filter %/kernels.bats,$(TESTS))
TOLERANT = $(filter-out %.bats,$(TESTS)) $(filter %/dist.bats %/install.bats,$(TESTS))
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
	@tools/test $(EMULATED:%=--beside %) $(TOLERANT) --wait $(filter-out $(EMULATED) $(TOLERANT),$(TESTS))
