# `make bench BENCH='-r 9 switch logs'` passes options and parts to tools/bench/run.
.PHONY: bench bench-programs
bench:
	@tools/deps build lab bench
	@+$(SUBMAKE) -s all lab bench-programs
	@tools/bench/run $(BENCH)

bench-programs: $(BUILD)/bench/stopwatch $(BUILD)/bench/make-recording

$(BUILD)/bench/stopwatch: $(BUILD)/release/tools/bench/stopwatch.o
	@mkdir -p $(@D)
	$(CC) $(CFLAGS) $(LDFLAGS) $^ -o $@

$(BUILD)/bench/make-recording: $(BUILD)/release/tools/bench/make_recording.o \
		$(addprefix $(BUILD)/release/tests/support/,script.o simulation.o) $(BUILD)/release/libgcwhy.a
	@mkdir -p $(@D)
	$(CC) $(CFLAGS) $(LDFLAGS) $^ $(LDLIBS) -o $@
