# Programs that end-to-end tests and fuzzers use to look inside gcwhy's files, or to write them.
TEST_TOOLS := $(patsubst tests/tools/%.c,$(BUILD)/tests/%,$(wildcard tests/tools/*.c))

lab: $(TEST_TOOLS)

$(BUILD)/release/tests/%.o: FILE_OPTIONS := -Itests

$(BUILD)/tests/%: $(BUILD)/release/tests/tools/%.o \
		$(addprefix $(BUILD)/release/tests/support/,script.o simulation.o) $(BUILD)/release/libgcwhy.a
	@mkdir -p $(@D)
	$(CC) $(CFLAGS) $(LDFLAGS) $^ $(LDLIBS) -o $@
