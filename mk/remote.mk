# The agents of `run --remote` exchange C structs, and two builds may have one version. So each
# carries a checksum of the sources that lay those out, and they compare it (src/remote/peer.c).

LAYOUT_SOURCES := $(addprefix src/,base/durations.h base/histogram.h base/lateness.h bench/protocol.h \
	model/enums.h model/recording.c model/recording.h model/sample.h remote/channel.h remote/peer.h)

$(BUILD)/layout.inc: $(LAYOUT_SOURCES)
	@mkdir -p $(@D)
	@echo "#define LAYOUT_SOURCES_CHECKSUM $$(cat $^ | cksum | cut -d' ' -f1)U" >$@

$(foreach kind,obj sanitized,$(BUILD)/$(kind)/src/remote/peer.o) \
	$(BUILD)/tidy/src/remote/peer.ok: $(BUILD)/layout.inc
