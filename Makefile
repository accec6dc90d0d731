# `make` builds build/tcpbench and installs nothing. The other targets are in mk/.

BUILD ?= build
PKG_CONFIG ?= pkg-config
CFLAGS ?= -O2 -g

LIBRARIES := jansson libnl-route-3.0 libmnl libbpf libarchive libkmod libdw zlib
WARNINGS := -Wall -Wextra -Wshadow -Wformat=2 -Wstrict-prototypes -Wmissing-prototypes -Wvla \
	-Wwrite-strings -Wundef -Wno-missing-field-initializers -Wno-format-nonliteral \
	$(if $(findstring clang,$(CC)),,-Wno-format-truncation) $(if $(WERROR),-Werror)
OWN_CPPFLAGS = -std=gnu17 -D_GNU_SOURCE -Isrc -I$(BUILD) -DBUILD_DIR='"$(BUILD)"' \
	$(patsubst -I%,-isystem %,$(shell $(PKG_CONFIG) --silence-errors --cflags $(LIBRARIES)))
COMPILE = $(CC) $(OWN_CPPFLAGS) $(CPPFLAGS) $(WARNINGS) -pthread -MMD -MP
LIBS = $(shell $(PKG_CONFIG) --silence-errors --libs $(LIBRARIES)) -pthread -lm

SOURCES := $(filter-out src/guest/% src/vm/plugin/% %.bpf.c,$(wildcard src/*/*.c src/*/*/*.c))
OBJECTS := $(SOURCES:%.c=$(BUILD)/obj/%.o)

.PHONY: all clean
.DELETE_ON_ERROR:
all: $(BUILD)/tcpbench

$(BUILD)/tcpbench: $(OBJECTS)
	$(CC) $(CFLAGS) $(LDFLAGS) -o $@ $^ $(LIBS) $(LDLIBS)

$(BUILD)/obj/%.o: %.c
	@mkdir -p $(@D)
	$(COMPILE) $(CFLAGS) -c -o $@ $<

clean:
	rm -rf $(BUILD)

include $(sort $(wildcard mk/*.mk))
-include $(shell find $(BUILD) -name '*.d' 2>/dev/null)
