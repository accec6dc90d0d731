# Other kernels, QEMUs and libraries than this machine's, from Debian's other suites. The first
# run downloads them and builds a kernel, into ~/.cache/tcpbench-tests.

.PHONY: test-platforms
test-platforms:
	@scripts/install-packages build guest test tree kernels
	@$(MAKE) --no-print-directory -j$$(nproc) test-programs
	@tests/platforms/build-defconfig >/dev/null
	BUILD=$(BUILD) TEST_TIMEOUT=3600 tests/run tests/platforms/*.sh
