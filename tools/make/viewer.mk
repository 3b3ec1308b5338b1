# The HTML and SVG viewer: its source files become the strings that user/render/html/viewer.h declares.
VIEWER := user/render/html/viewer
VIEWER_STYLE := $(addprefix $(VIEWER)/,page.css flame.css)
VIEWER_SCRIPT := $(addprefix $(VIEWER)/,flame.js format.js widgets.js table.js phases.js \
	timeline.js lanes.js detail.js verdict.js times.js report.js diff.js main.js)

# $(call embed,NAME,COMMAND): a C string of what the command prints.
embed = echo 'const char $(1)[] = {' && $(2) | od -An -v -tu1 | sed "s/[0-9][0-9]*/(char)&,/g" && echo '0 };'
# $(call digest,FILES): how a content security policy names their text.
digest = cat $(1) | sha256sum | head -c 64 | tr a-f A-F | basenc -d --base16 | base64 -w0

$(GEN)/render/viewer.c: $(VIEWER)/page.html $(VIEWER_STYLE) $(VIEWER_SCRIPT) tools/make/viewer.mk
	@mkdir -p $(@D)
	@{ $(call embed,viewer_page,cat $<) && \
	$(call embed,viewer_style,cat $(VIEWER_STYLE)) && \
	$(call embed,viewer_style_digest,$(call digest,$(VIEWER_STYLE))) && \
	$(call embed,viewer_script,cat $(VIEWER_SCRIPT)) && \
	$(call embed,viewer_script_digest,$(call digest,$(VIEWER_SCRIPT))) && \
	$(call embed,viewer_flame_style,cat $(VIEWER)/flame.css) && \
	$(call embed,viewer_flame_script,cat $(VIEWER)/flame.js); } > $@
