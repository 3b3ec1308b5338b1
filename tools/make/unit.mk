# Unit tests: each tests/unit/NAME_test.c is a cmocka program, run under ASan and UBSan.
SANITIZE := -O1 -g -fsanitize=address,undefined -fno-sanitize-recover=all -fno-omit-frame-pointer
UNIT_TESTS := $(patsubst tests/unit/%.c,$(BUILD)/unit/%,$(wildcard tests/unit/*_test.c))
UNIT_SUPPORT := $(patsubst %.c,$(BUILD)/san/%.o,$(wildcard tests/support/*.c))

$(eval $(call flavour,san,$(CLANG),$(SANITIZE) -Itests))

# stb_ds's hash shifts bytes into the sign bit.
$(BUILD)/san/user/base/containers.o: FILE_OPTIONS := -fno-sanitize=shift

$(BUILD)/unit/%: $(BUILD)/san/tests/unit/%.o $(UNIT_SUPPORT) $(BUILD)/san/libgcwhy.a
	@mkdir -p $(@D)
	$(CLANG) $(SANITIZE) $^ $(LDLIBS) -lcmocka -o $@

.PHONY: unit
unit: $(UNIT_TESTS)
	@failed=0; for test in $^; do $$test || failed=1; done; exit $$failed
