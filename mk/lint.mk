C_FILES = $(shell find src tests packaging $(wildcard benchmarks) -name '*.[ch]')
SHELL_FILES = $(shell grep -rlE '^\#(!/.*(ba)?sh| shellcheck shell=)' .ci scripts tests \
	$(wildcard benchmarks packaging))
PYTHON_FILES = $(shell grep -rlE '^\#!/.*python' tests; find tests -name '*.py')
TIDY_STAMPS = $(patsubst %.c,$(BUILD)/tidy/%.ok,$(filter %.c,$(C_FILES)))

.PHONY: format lint lint-shell
format:
	clang-format -i $(C_FILES)

lint-shell:
	shellcheck -x $(SHELL_FILES)

lint: lint-shell $(TIDY_STAMPS)
	clang-format --dry-run -Werror $(C_FILES)
	pyflakes3 $(sort $(PYTHON_FILES))
	scripts/check-layers

$(BUILD)/tidy/%.ok: %.c .clang-tidy $(wildcard src/*/*.h src/*/*/*.h)
	@scripts/tidy $< $(OWN_CPPFLAGS) $(WARNINGS:-Wno-format-truncation=)
	@mkdir -p $(@D) && touch $@
