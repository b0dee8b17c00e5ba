# Checks of systems other than Debian 12 on x86-64; docs/development/testing.md describes them.

.PHONY: check-systems check-glibc check-aarch64 check-rpm

check-systems:
	+@$(TEST_ENV) MAKE='$(MAKE)' tests/run all check-glibc -- check-aarch64 -- check-rpm

check-glibc:
	+@$(SUBMAKE) -s kernel-programs portable
	@$(TEST_ENV) KERNELS=latest tests/run kernel tests/systems/glibc.bats

AARCH64 = $(BUILD)/aarch64
# The tests that depend on the signedness of char, on alignment or on the layout of a struct.
# The simulations of complete listings do not, and take minutes under emulation.
AARCH64_CHECKS = $(filter-out tests/unit/complete_%,$(wildcard tests/unit/*.c)) \
	tests/systems/aarch64.bats $(patsubst %,tests/cli/%.bats,\
	captures conn decode doctor explain formats hardening library query raw releases resources)

check-aarch64:
	+@tests/systems/configure-aarch64 $(AARCH64)
	+@$(SUBMAKE) -s BUILD=$(AARCH64) WERROR=1 EMULATOR=$(AARCH64)/emulate \
		TESTS='$(or $(TESTS),$(AARCH64_CHECKS))' check-programs image
	@tests/systems/wrap $(AARCH64)
	@EMULATED=1 BUILD='$(abspath $(AARCH64))/wrapped' JOBS=$(JOBS) tests/run check \
		$(or $(TESTS),$(AARCH64_CHECKS))

check-rpm:
	+@$(SUBMAKE) -s all dist
	@$(TEST_ENV) tests/run check tests/systems/rpm.bats
