# gcwhy under ThreadSanitizer, for tests/e2e/races.bats.
TSAN_FLAGS := -O1 -g -fsanitize=thread -fno-omit-frame-pointer

$(eval $(call flavour,tsan,$(CLANG),$(TSAN_FLAGS)))

.PHONY: tsan
tsan: $(BUILD)/tsan/gcwhy

$(BUILD)/tsan/gcwhy: $(BUILD)/tsan/user/cli/main.o $(BUILD)/tsan/tools/tsan/waits.o \
		$(BUILD)/tsan/libgcwhy.a
	$(CLANG) $(TSAN_FLAGS) $^ $(LDLIBS) -o $@
