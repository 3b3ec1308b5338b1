# `make lint`. clang-tidy is slow, so each file has a stamp, and only what changed is read again.
OWN_FILES := $(shell find bpf user tests tools .ci -type f 2>/dev/null)
C_FILES := $(filter %.c %.h,$(OWN_FILES))
SCRIPTS = $(filter %.bash %.bats %.sh,$(OWN_FILES)) $(shell grep -lE -m1 '^\#!/bin/(ba|busybox )?sh' \
	$(filter-out %.bash %.bats %.sh,$(OWN_FILES)))
TIDY_STAMPS := $(patsubst %.c,$(BUILD)/lint/%.tidy,$(filter %.c,$(C_FILES)))
# The analyser takes it that no system function frees memory, and libbpf's do.
TIDY_OPTIONS = $(subst -isystem ,-I,$(C_OPTIONS)) $(WARNINGS) -Itests --no-system-header-prefix=bpf/

ESLINT := $(BUILD)/eslint
LINT_SCRIPT = NODE_PATH=$(ESLINT)/node_modules tools/lint/javascript

.PHONY: lint lint-format lint-shell lint-layers lint-javascript lint-python lint-tidy
lint:
	@tools/deps build lab test lint $(if $(shell command -v npm),,npm)
	@+$(SUBMAKE) -s --keep-going lint-format lint-shell lint-layers lint-javascript lint-python \
		lint-tidy lint-man lab
	@echo "The linters found nothing"

lint-format:
	clang-format --dry-run --Werror $(C_FILES)

lint-shell:
	shellcheck --external-sources $(SCRIPTS)

# Spark is installed only on demand, so its types are not known here.
lint-python:
	mypy --strict --ignore-missing-imports --no-error-summary --cache-dir=$(BUILD)/mypy \
		$(filter %.py,$(OWN_FILES))

lint-layers:
	tools/lint/layers

# The page's script is read alone first, since a name that only the test uses is an unused one.
lint-javascript: $(ESLINT)/installed
	$(LINT_SCRIPT) $(VIEWER_SCRIPT)
	$(LINT_SCRIPT) $(VIEWER_SCRIPT) tests/e2e/viewer.js
	$(LINT_SCRIPT) $(VIEWER)/flame.js

$(ESLINT)/installed: tools/lint/package.json tools/lint/package-lock.json
	@mkdir -p $(@D)
	cp $^ $(@D)
	cd $(@D) && npm ci --ignore-scripts --no-audit --no-fund --loglevel=error >/dev/null
	@touch $@

lint-tidy: $(TIDY_STAMPS)

$(BUILD)/lint/bpf/%.tidy: TIDY_OPTIONS = $(BPF_OPTIONS) -O2
$(BUILD)/lint/%.tidy: %.c .clang-tidy $(filter %.h,$(C_FILES)) | $(GEN_HEADERS)
	@mkdir -p $(@D)
	clang-tidy --quiet $< -- $(TIDY_OPTIONS) > $@.log 2>&1 || { cat $@.log; false; }
	@touch $@
