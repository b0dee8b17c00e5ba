# Test, lint and benchmark targets; docs/development/testing.md describes them.

JOBS ?= $(shell nproc)
# The first kernel runs every test, and the others only the tests that are tagged for them.
KERNELS ?= latest 6.12
SANITIZERS = -fsanitize=address,undefined -fno-sanitize-recover=all -fno-omit-frame-pointer

UNITS := $(patsubst %.c,$(BUILD)/%,$(wildcard tests/unit/*.c))
TOOLS := $(patsubst %.c,$(BUILD)/%,$(wildcard tests/tools/*.c docs/examples/*.c))
GUEST_PROGRAMS := $(addprefix $(BUILD)/tests/bin/,guest workload bare)

# With TESTS, only the unit programs named there are built.
CHECKS = $(or $(TESTS),$(wildcard tests/unit/*.c tests/cli/*.bats $(if $(SANITIZE),tests/race/*.c)))
KERNEL_CHECKS = $(or $(TESTS),$(wildcard tests/kernel/*.bats tests/kernel/drivers/*.bats))
TEST_ENV = BUILD='$(abspath $(BUILD))' JOBS=$(JOBS)
SUBMAKE = $(MAKE) --no-print-directory $(if $(findstring jobserver,$(MAKEFLAGS)),,-j$(JOBS))
# The sanitizer runtimes are static because the guest mounts only /usr, which may not have GCC 16's.
SANITIZE_MAKE = $(SUBMAKE) BUILD=$(BUILD)/sanitize CONFIG=$(CONFIG) EXTRA_CFLAGS='-O1 $(SANITIZERS)' \
	PROGRAM_LDFLAGS='-static-libasan -static-libubsan'
THREAD_MAKE = $(SUBMAKE) BUILD=$(BUILD)/thread CONFIG=$(CONFIG) EXTRA_CFLAGS='-O0 -fsanitize=thread' \
	PROGRAM_LDFLAGS=-static-libtsan

.PHONY: test lint check check-sanitize check-kernel bench check-programs kernel-programs

$(UNITS) $(TOOLS): $(BUILD)/%: $(BUILD)/obj/%.o $(CLI_ARCHIVE) $(LIB_ARCHIVE)
	@mkdir -p $(@D)
	$(LINK) $(LIBS)

$(BUILD)/tests/bin/guest: $(call objects,tests/kernel/agent/guest.c)
$(BUILD)/tests/bin/workload: $(call objects,$(wildcard tests/kernel/workload/*.c))
$(BUILD)/tests/bin/bare: $(call objects,tests/bench/bare.c)
$(GUEST_PROGRAMS):
	@mkdir -p $(@D)
	$(LINK) -libverbs -lrdmacm -lmlx5 -lefa $(LIBS)

# ThreadSanitizer excludes the other sanitizers, so this compiles its few sources without EXTRA_CFLAGS.
$(BUILD)/tests/race/io_worker $(BUILD)/tests/race/prefetch: $(BUILD)/tests/race/%: tests/race/%.c lib/base/%.c \
		lib/base/buf.c lib/base/exhaustion.c tests/unit/check.h $(wildcard lib/base/*.h)
	@mkdir -p $(@D)
	$(call log_step,LD)$(CC) $(ALL_CPPFLAGS) -std=gnu23 $(WARNINGS) -g -fsanitize=thread -static-libtsan \
		-ffunction-sections -Wl,--gc-sections -pthread -o $@ $(filter %.c,$^)

# QEMU loads this, so it is built without the sanitizers that EXTRA_CFLAGS may enable.
$(BUILD)/tests/pvrdma.so: $(wildcard tests/kernel/pvrdma/*)
	@mkdir -p $(@D)
	$(call log_step,LD)$(CC) -D_GNU_SOURCE $(WARNINGS) -shared -fPIC -o $@ $(filter %.c,$^)

check-programs: all $(TOOLS) $(patsubst %.c,$(BUILD)/%,$(filter %.c,$(CHECKS)))
kernel-programs: all $(TOOLS) $(GUEST_PROGRAMS) $(BUILD)/tests/pvrdma.so

check:
	+@$(SUBMAKE) -s check-programs
	@$(TEST_ENV) tests/run check $(CHECKS)

check-sanitize:
	+@SANITIZE=1 UBSAN_OPTIONS=print_stacktrace=1:exitcode=99 ASAN_OPTIONS=exitcode=99 \
		$(SANITIZE_MAKE) check

# What only one file runs, such as a sanitized program, is built only if that file is to run.
check-kernel:
	+@$(SUBMAKE) -s kernel-programs
	+@$(if $(filter %/nesting.bats,$(KERNEL_CHECKS)),$(SANITIZE_MAKE) -s $(BUILD)/sanitize/tests/tools/nest)
	+@$(if $(filter %/threads.bats,$(KERNEL_CHECKS)),$(THREAD_MAKE) -s $(PROGRAMS:$(BUILD)/%=$(BUILD)/thread/%))
	+@$(if $(filter %/portable.bats %/fabric.bats,$(KERNEL_CHECKS)),$(SUBMAKE) -s portable)
	+@$(if $(filter %/container.bats,$(KERNEL_CHECKS)),$(SUBMAKE) -s image)
	@$(TEST_ENV) KERNELS='$(KERNELS)' tests/run kernel $(KERNEL_CHECKS)

.PHONY: check-prometheus
check-prometheus:
	+@$(SUBMAKE) -s all $(TOOLS)
	@bin=$$(tests/prometheus/fetch) && PATH="$$bin:$$PATH" $(TEST_ENV) \
		tests/run check $(or $(TESTS),$(wildcard tests/prometheus/*.bats))

lint:
	+@$(SUBMAKE) -s $(BUILD)/rdmatool
	@$(TEST_ENV) CC='$(CC)' LINT_FLAGS='-Irdma $(ALL_CPPFLAGS) -std=gnu23 $(WARNINGS)' \
		tests/run lint $(FILES)

bench:
	+@$(SUBMAKE) -s kernel-programs
	@$(TEST_ENV) tests/run bench $(if $(BENCH),$(BENCH:%=tests/bench/%.bench),$(wildcard tests/bench/*.bench))

test:
	+@$(TEST_ENV) MAKE='$(MAKE)' tests/run all check check-sanitize check-release check-prometheus \
		-- check-kernel -- lint check-fuzz

include tests/systems/systems.mk
