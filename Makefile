# Everything is built under $(BUILD). Further targets live in tools/make/.
VERSION := 0.1.0
BUILD ?= build
PREFIX ?= /usr/local
ARCH ?= $(if $(filter aarch64,$(shell uname -m)),arm64,x86)
CLANG ?= clang
BPFTOOL ?= $(or $(shell command -v bpftool),/usr/sbin/bpftool)
CFLAGS ?= -O2 -g -D_FORTIFY_SOURCE=2 -fstack-protector-strong

WARNINGS := -Wall -Wextra -Werror -Wshadow -Wstrict-prototypes -Wmissing-prototypes \
	-Wno-missing-field-initializers
GEN := $(BUILD)/gen
C_OPTIONS := -std=gnu11 -D_GNU_SOURCE -DGCWHY_VERSION='"$(VERSION)"' -Iuser -Ibpf -isystem $(GEN)
BPF_OPTIONS := -target bpf -mcpu=v3 -D__TARGET_ARCH_$(ARCH) -Ibpf -Ivmlinux -Ivmlinux/$(ARCH)
LDLIBS ?= -lbpf -lelf -liberty -lzstd -larchive -ljson-c -lprotobuf-c -lncursesw -ltinfo \
	-lmicrohttpd -lm -pthread

SOURCES := $(wildcard user/*/*.c user/*/*/*.c)
SCHEMAS := $(wildcard user/*/*.proto user/*/*/*.proto)
PROGRAMS := $(wildcard bpf/*.bpf.c)
GEN_SOURCES := $(SCHEMAS:user/%.proto=$(GEN)/%.pb-c.c)
GEN_SOURCES += $(GEN)/render/viewer.c
GEN_HEADERS := $(SCHEMAS:user/%.proto=$(GEN)/%.pb-c.h) $(PROGRAMS:bpf/%.bpf.c=$(GEN)/%.skel.h)

# $(call objects,FLAVOUR): every object but main's.
objects = $(patsubst %.c,$(BUILD)/$(1)/%.o,$(filter-out user/cli/main.c,$(SOURCES)) $(GEN_SOURCES))

# $(call flavour,NAME,COMPILER,FLAGS): rules for $(BUILD)/NAME/libgcwhy.a and objects beside it.
define flavour
$(BUILD)/$(1)/%.o: %.c | $(GEN_HEADERS)
	@mkdir -p $$(@D)
	$(2) $(C_OPTIONS) $(WARNINGS) $(3) $$(FILE_OPTIONS) -MD -MP -c $$< -o $$@
$(BUILD)/$(1)/libgcwhy.a: $(call objects,$(1))
	@rm -f $$@
	$(AR) qcs $$@ $$^
endef

.PHONY: all clean
.DELETE_ON_ERROR:
.SECONDARY:

all: $(BUILD)/gcwhy

$(eval $(call flavour,release,$(CC),$(CPPFLAGS) $(CFLAGS)))

$(BUILD)/gcwhy: $(BUILD)/release/user/cli/main.o $(BUILD)/release/libgcwhy.a
	$(CC) $(CFLAGS) $(LDFLAGS) $^ $(LDLIBS) -o $@

$(GEN)/%.bpf.o: bpf/%.bpf.c $(wildcard bpf/*.h vmlinux/*.h vmlinux/*/*.h)
	@mkdir -p $(@D)
	$(CLANG) $(BPF_OPTIONS) -O2 -g -Wall -Wextra -Werror -Wno-unused-parameter -c $< -o $@.unlinked
	$(BPFTOOL) gen object $@ $@.unlinked

# clang-tidy cannot see that libbpf frees a skeleton.
$(GEN)/%.skel.h: $(GEN)/%.bpf.o
	{ echo '// NOLINTBEGIN' && $(BPFTOOL) gen skeleton $< name $*_bpf && echo '// NOLINTEND'; } > $@

$(GEN)/%.pb-c.c $(GEN)/%.pb-c.h: user/%.proto
	@mkdir -p $(GEN)
	protoc-c -Iuser --c_out=$(GEN) $<

clean:
	rm -rf $(BUILD)

include $(wildcard tools/make/*.mk)
-include $(shell find $(BUILD) -name '*.d' 2>/dev/null)
