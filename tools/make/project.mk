# What users and developers type. The targets that install packages do so before anything is
# compiled, and leave the compiling to a second make.
SUBMAKE = $(MAKE) --no-print-directory $(if $(filter -j%,$(MAKEFLAGS)),,-j$(shell nproc))
export BUILD

.PHONY: deps demo
deps:
	tools/deps build

demo:
	@tools/deps build lab
	@echo "Building gcwhy"
	@+$(SUBMAKE) -s all lab
	@tools/lab/incident neighbour --seconds 5
