# `make fuzz FUZZ_SECONDS=600 FUZZ=gclog`: each tests/fuzz/NAME.c is a libFuzzer target, run under
# ASan and UBSan. Corpora and crashes stay in $(BUILD)/fuzzers.
FUZZ ?= $(patsubst tests/fuzz/%.c,%,$(wildcard tests/fuzz/*.c))
FUZZ_SECONDS ?= 60
FUZZ_FLAGS := -O1 -g -fsanitize=address,undefined -fno-sanitize-recover=all -fno-omit-frame-pointer

$(eval $(call flavour,fuzz,$(CLANG),$(FUZZ_FLAGS) -fsanitize=fuzzer-no-link -Itests))

# stb_ds's hash shifts bytes into the sign bit.
$(BUILD)/fuzz/user/base/containers.o: FILE_OPTIONS := -fno-sanitize=shift

$(BUILD)/fuzzers/%: $(BUILD)/fuzz/tests/fuzz/%.o $(BUILD)/fuzz/libgcwhy.a
	@mkdir -p $@.corpus
	$(CLANG) $(FUZZ_FLAGS) -fsanitize=fuzzer $(filter %.o,$^) $(filter %.a,$^) $(LDLIBS) -o $@

.PHONY: fuzz $(FUZZ:%=fuzz-%)
fuzz: $(FUZZ:%=fuzz-%)

$(FUZZ:%=fuzz-%): fuzz-%: $(BUILD)/fuzzers/%
	@$< -max_total_time=$(FUZZ_SECONDS) -timeout=25 -artifact_prefix=$<. $(FUZZ_OPTIONS) $<.corpus \
		$(FUZZ_SEEDS) > $<.log 2>&1 || { tail -n 60 $<.log; false; }
	@echo "$*: $$(grep '^Done' $<.log)"

fuzz-gclog: FUZZ_SEEDS := -max_len=4096 $(BUILD)/fuzzers/gclog.seeds
fuzz-gclog: $(BUILD)/fuzzers/gclog.seeds

# Each example is a seed.
$(BUILD)/fuzzers/gclog.seeds: $(wildcard tests/logs/*.txt)
	@rm -rf $@ && mkdir -p $@
	@cat $^ | csplit -sz -f $@/ - "/^=== /" "{*}"

fuzz-recording: FUZZ_SEEDS := -max_len=32768 $(BUILD)/fuzzers/recording.seeds
fuzz-recording: $(BUILD)/fuzzers/recording.seeds

$(BUILD)/fuzzers/recording.seeds: $(BUILD)/tests/fuzz_seeds
	@rm -rf $@ && mkdir -p $@
	@$< $@ || { rm -rf $@; false; }
