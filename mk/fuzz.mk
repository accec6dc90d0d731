# `make fuzz` runs each tests/fuzz/NAME_fuzz.c under libFuzzer for FUZZ_SECONDS, and
# `make fuzz-NAME` runs one. A finding is left in $(BUILD)/fuzz/. Once it is mended, it goes into
# tests/fuzz/seeds/NAME/, all of which `make test` replays.

FUZZ_SECONDS ?= 600
FUZZ_CC ?= clang
FUZZERS := $(patsubst tests/fuzz/%_fuzz.c,%,$(wildcard tests/fuzz/*_fuzz.c))
FUZZED_SOURCES := $(wildcard $(foreach layer,base scenario model analyze capture render,\
	src/$(layer)/*.c src/$(layer)/*/*.c)) src/bench/protocol.c src/vm/console.c src/kernel/symbols.c tests/fuzz/fuzz.c

.PHONY: fuzz-packages
fuzz-packages:
	@scripts/install-packages fuzz

$(BUILD)/fuzz/%.o: %.c | fuzz-packages
	@mkdir -p $(@D)
	$(FUZZ_CC) $(OWN_CPPFLAGS) $(CPPFLAGS) -MMD -MP $(SANITIZE) -fsanitize=fuzzer-no-link -c -o $@ $<

$(BUILD)/fuzz/libfuzzed.a: $(FUZZED_SOURCES:%.c=$(BUILD)/fuzz/%.o)
	rm -f $@ && $(AR) qcs $@ $^

$(FUZZERS:%=$(BUILD)/fuzz/%): $(BUILD)/fuzz/%: $(BUILD)/fuzz/tests/fuzz/%_fuzz.o $(BUILD)/fuzz/libfuzzed.a
	$(FUZZ_CC) $(SANITIZE) -fsanitize=fuzzer -o $@ $^ $(LIBS)

.PHONY: fuzz $(FUZZERS:%=fuzz-%)
fuzz: $(FUZZERS:%=fuzz-%)
$(FUZZERS:%=fuzz-%): fuzz-%: $(BUILD)/fuzz/%
	@mkdir -p $<.corpus
	$< -max_total_time=$(FUZZ_SECONDS) -timeout=30 -max_len=32768 -verbosity=0 -print_final_stats=1 \
		-artifact_prefix=$<- $<.corpus tests/fuzz/seeds/$*

REPLAYERS := $(FUZZERS:%=$(BUILD)/replay/%)
$(REPLAYERS): $(BUILD)/replay/%: $(addprefix $(BUILD)/sanitized/,tests/fuzz/%_fuzz.o \
		tests/fuzz/fuzz.o tests/fuzz/replay.o libtcpbench.a)
	@mkdir -p $(@D)
	$(CC) $(SANITIZE) -o $@ $^ $(LIBS)

test-programs: $(REPLAYERS)
