# The shipped scenarios and their traces are built into the program (src/scenario/shipped.c).

SHIPPED_FILES := $(sort $(shell find scenarios -type f ! -name '*.md' ! -name '.*' 2>/dev/null))
comma := ,

# Written anew only when the list changes, so that a removed file is noticed too.
.PHONY: shipped-list
$(BUILD)/shipped.inc: shipped-list
	@mkdir -p $(@D)
	@n=0; for file in $(SHIPPED_FILES:scenarios/%=%); do \
		echo "SHIPPED(shipped_$$((n += 1)), \"$$file\")"; done >$@.$$$$; \
		echo '#define SHIPPED_SCENARIOS $(patsubst scenarios/%.json,"%"$(comma),$(filter %.json,$(SHIPPED_FILES)))' >>$@.$$$$; \
		cmp -s $@.$$$$ $@ && rm $@.$$$$ || mv $@.$$$$ $@

$(foreach kind,obj sanitized guest fuzz,$(BUILD)/$(kind)/src/scenario/shipped.o) \
	$(BUILD)/tidy/src/scenario/shipped.ok: $(BUILD)/shipped.inc $(SHIPPED_FILES)
