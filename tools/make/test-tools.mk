# Programs that end-to-end tests use to look inside gcwhy's files.
TEST_TOOLS := $(patsubst tests/tools/%.c,$(BUILD)/tests/%,$(wildcard tests/tools/*.c))

lab: $(TEST_TOOLS)

$(BUILD)/tests/%: $(BUILD)/release/tests/tools/%.o $(BUILD)/release/libgcwhy.a
	@mkdir -p $(@D)
	$(CC) $(CFLAGS) $(LDFLAGS) $^ $(LDLIBS) -o $@
