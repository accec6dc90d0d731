# One clear error, before the many that a missing library would cause.

$(OBJECTS) $(BUILD)/counter-plugin.so: | $(BUILD)/requirements.ok

$(BUILD)/requirements.ok: src/base/requirements.h
	@mkdir -p $(@D)
	$(CC) $(OWN_CPPFLAGS) $(CPPFLAGS) $(CFLAGS) -fsyntax-only -include $< -x c /dev/null
	@touch $@
