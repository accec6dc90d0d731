.PHONY: demo
demo:
	@scripts/install-packages build
	@$(MAKE) --no-print-directory -s -j$$(nproc) all
	$(BUILD)/tcpbench run scenarios/satellite.json

.PHONY: tools
tools:
	@scripts/install-packages build guest tree
	@$(MAKE) --no-print-directory -s -j$$(nproc) all
