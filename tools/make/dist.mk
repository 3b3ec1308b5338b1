# Installing, and the static binaries and packages of `make dist`.
BINARY = $(BUILD)/gcwhy
SHARE = $(DESTDIR)$(PREFIX)/share

.PHONY: install install-files uninstall lint-man
install: all
	@$(MAKE) --no-print-directory install-files

install-files:
	install -D -m 755 "$(BINARY)" "$(DESTDIR)$(PREFIX)/bin/gcwhy"
	install -D -m 644 tools/dist/gcwhy.1 "$(SHARE)/man/man1/gcwhy.1"
	install -D -m 644 tools/dist/completion.bash "$(SHARE)/bash-completion/completions/gcwhy"
	install -D -m 644 tools/dist/completion.zsh "$(SHARE)/zsh/site-functions/_gcwhy"

uninstall:
	rm -f "$(DESTDIR)$(PREFIX)/bin/gcwhy" "$(SHARE)/man/man1/gcwhy.1" \
		"$(SHARE)/bash-completion/completions/gcwhy" "$(SHARE)/zsh/site-functions/_gcwhy"

lint-man:
	! groff -man -ww -z tools/dist/gcwhy.1 2>&1 | grep .

DIST := $(BUILD)/dist
DIST_ARCHES ?= amd64 arm64
triplet_amd64 := x86_64-linux-gnu
triplet_arm64 := aarch64-linux-gnu
bpf_arch_amd64 := x86
bpf_arch_arm64 := arm64
STATIC_LIBS := -lbpf -lelf -liberty -larchive -lzstd -llzma -lbz2 -llz4 -lz -lnettle -lacl -ljson-c \
	-lprotobuf-c -lncursesw -ltinfo -lmicrohttpd -lm -pthread
STATIC_CFLAGS := -O2 -D_FORTIFY_SOURCE=2 -fstack-protector-strong -ffunction-sections -fdata-sections

.PHONY: dist
dist:
	@tools/deps build dist
	@+$(SUBMAKE) -s $(DIST_ARCHES:%=dist-%)
	@cd $(DIST) && sha256sum gcwhy* > SHA256SUMS && ls -lh gcwhy*

dist-%:
	+sysroot=$$(tools/dist/sysroot $*) && \
	$(MAKE) BUILD=$(DIST)/$* ARCH=$(bpf_arch_$*) CC=$(triplet_$*)-gcc AR=$(triplet_$*)-ar \
		CFLAGS='$(STATIC_CFLAGS)' LDLIBS='$(STATIC_LIBS)' \
		CPPFLAGS="-isystem $$sysroot/usr/include -isystem $$sysroot/usr/include/$(triplet_$*)" \
		LDFLAGS="-static-pie -s -Wl,--gc-sections,-z,relro,-z,now -L$$sysroot/usr/lib/$(triplet_$*)" && \
	cp $(DIST)/$*/gcwhy $(DIST)/gcwhy-linux-$* && \
	tools/dist/package $* $(VERSION) $(abspath $(DIST))/$*/gcwhy $$sysroot $(DIST)
