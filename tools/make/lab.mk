# The programs that tests, the demo and the benchmarks run. Java is compiled once, for Java 8.
JAVAC ?= javac
LAB_PROGRAMS := $(patsubst tools/%.c,$(BUILD)/%,$(wildcard tools/lab/*.c))

.PHONY: lab
lab: $(BUILD)/lab/classes/Workload.class $(LAB_PROGRAMS)

$(BUILD)/lab/classes/Workload.class: $(wildcard tools/lab/java/*.java)
	@mkdir -p $(@D)
	$(JAVAC) --release 8 -Xlint:all,-options -Werror -d $(@D) $^

$(BUILD)/lab/%: tools/lab/%.c
	@mkdir -p $(@D)
	$(CC) -std=gnu11 -D_GNU_SOURCE $(WARNINGS) $(CFLAGS) $< -pthread -o $@
