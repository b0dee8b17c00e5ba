# Fuzzing; docs/development/testing.md describes it.

FUZZ ?= $(basename $(notdir $(wildcard tests/fuzz/*.c)))
FUZZ_SECONDS ?= 300
FUZZ_WRAPPED = open openat mkostemp rename unlink dlopen fork io_worker_start
FUZZERS = $(FUZZ:%=$(BUILD)/tests/fuzz/%)
FUZZ_BUILD = $(SUBMAKE) -s BUILD=$(BUILD)/fuzz CONFIG=$(CONFIG) CC=clang-22 \
	CFLAGS='-O1 -gline-tables-only' \
	CPPFLAGS=-DFUZZING_BUILD_MODE_UNSAFE_FOR_PRODUCTION LDFLAGS= \
	EXTRA_CFLAGS='$(SANITIZERS) -fsanitize=fuzzer-no-link' fuzzers

.PHONY: fuzz check-fuzz fuzzers

$(BUILD)/tests/fuzz/socket: FUZZ_WRAPPED += send recv recvmmsg rdma_core_is_loaded \
	$(addprefix mnl_socket_,open2 bind close get_fd)
$(BUILD)/tests/fuzz/mad: FUZZ_WRAPPED += $(addprefix mad_port_,open close exchange) clock_nanosleep
$(FUZZERS): $(BUILD)/%: $(BUILD)/obj/%.o $(call objects,$(wildcard tests/fuzz/harness/*.c)) \
		$(CLI_ARCHIVE) $(LIB_ARCHIVE)
	@mkdir -p $(@D)
	$(LINK) -fsanitize=fuzzer $(FUZZ_WRAPPED:%=-Wl,--wrap=%) $(LIBS)

fuzzers: $(FUZZERS)

fuzz: FUZZ_LIMIT = -max_total_time=$(FUZZ_SECONDS)
fuzz check-fuzz:
	+@$(SUBMAKE) -s $(BUILD)/rdmatool $(BUILD)/tests/tools/mkcapture
	+@$(FUZZ_BUILD)
	@$(TEST_ENV) FUZZ_LIMIT=$(FUZZ_LIMIT) tests/run fuzz $(FUZZ)
