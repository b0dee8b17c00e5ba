# Everything is written under $(BUILD). WERROR=1 makes warnings fatal; V=1 shows the commands.

BUILD = build
ifneq ($(wildcard $(or $(BUILD),.)/Makefile),)
$(error BUILD must be a directory of its own, since 'make clean' empties it)
endif
# A directory such as build/sanitize shares build/'s configuration, unless it was given its own.
CONFIG := $(if $(wildcard $(BUILD)/config.mk),$(BUILD),build)

prefix = /usr/local
exec_prefix = $(prefix)
bindir = $(exec_prefix)/bin
sbindir = $(exec_prefix)/sbin
libdir = $(exec_prefix)/lib
includedir = $(prefix)/include
datarootdir = $(prefix)/share
datadir = $(datarootdir)
mandir = $(datarootdir)/man
docdir = $(datarootdir)/doc/rdmatool
sysconfdir = $(prefix)/etc
pkgconfigdir = $(libdir)/pkgconfig
systemdunitdir = $(prefix)/lib/systemd/system
sosplugindir = $(datadir)/rdmatool
bashcompletiondir = $(datadir)/bash-completion/completions
zshcompletiondir = $(datadir)/zsh/site-functions
fishcompletiondir = $(datadir)/fish/vendor_completions.d

# Flags in the environment of make beat the configured ones.
from_environment := $(foreach v,CC CFLAGS CPPFLAGS LDFLAGS,$(if $(filter environment,$(origin $v)),$v))
$(foreach v,$(from_environment),$(eval environment_$v := $$($v)))
ifneq ($(filter-out clean distclean,$(or $(MAKECMDGOALS),all)),)
include $(CONFIG)/config.mk
endif
$(foreach v,$(from_environment),$(eval $v := $$(environment_$v)))

WARNINGS = -Wall -Wextra -Wshadow -Wstrict-prototypes -Wmissing-prototypes -Wold-style-definition \
	-Wformat-security -Wundef -Wvla -Wwrite-strings -Wno-unused-parameter -Wno-missing-field-initializers \
	$(if $(WERROR),-Werror)

# The parts of -fhardened, which itself warns about -O0 and about each part that CFLAGS also sets.
# They precede CFLAGS and LDFLAGS, which can override them. _FORTIFY_SOURCE needs the optimiser, and
# its __*_chk functions bypass the sanitizers' interceptors.
MACHINE := $(firstword $(subst -, ,$(shell $(CC) -dumpmachine)))
HARDENING_x86_64 = -fcf-protection=full
HARDENING_aarch64 = -mbranch-protection=standard
user_flags = $(CPPFLAGS) $(CFLAGS) $(EXTRA_CFLAGS)
FORTIFY = $(if $(findstring _FORTIFY_SOURCE,$(user_flags))$(filter -fsanitize=%,$(user_flags)),,\
	$(if $(filter-out -O0,$(lastword $(filter -O%,$(user_flags)))),-U_FORTIFY_SOURCE -D_FORTIFY_SOURCE=3))
HARDENING = -fPIE -fstack-protector-strong -fstack-clash-protection -ftrivial-auto-var-init=zero \
	$(HARDENING_$(MACHINE)) $(FORTIFY)

ALL_CPPFLAGS = -D_GNU_SOURCE -include $(CONFIG)/config.h -Iinclude -Ilib $(DEP_CFLAGS) $(CPPFLAGS)
ALL_CFLAGS = -std=gnu23 $(WARNINGS) $(HARDENING) $(CFLAGS) $(EXTRA_CFLAGS)
ALL_LDFLAGS = -Wl,--as-needed,-z,relro,-z,now $(LDFLAGS)
LIB_LIBS += -lm -pthread
LIBS = $(LIB_LIBS) $(NCURSESW_LIBS)

sources = $(sort $(shell find $1 -name '*.c' 2>/dev/null))
objects = $(patsubst %.c,$(BUILD)/obj/%.o,$1)
log_step = $(if $(V),,@$(if $(findstring s,$(firstword -$(MAKEFLAGS))),,echo '  $1 $@';))

LIB_SOURCES := $(call sources,lib)
EXPORTER_SOURCES := $(call sources,rdma/exporter)
MAIN_SOURCE := rdma/main.c
CLI_SOURCES := $(filter-out $(MAIN_SOURCE) $(EXPORTER_SOURCES),$(call sources,rdma))

LIB_OBJECTS := $(call objects,$(LIB_SOURCES))
LIB_ARCHIVE := $(BUILD)/librdmatool.a
CLI_ARCHIVE := $(BUILD)/cli.a
SONAME := librdmatool.so.0
EXPORTER := $(if $(and $(HAVE_LIBMICROHTTPD),$(EXPORTER_SOURCES)),$(BUILD)/rdmatool-exporter)
PROGRAMS := $(BUILD)/rdmatool $(EXPORTER)
FIELDS_PAGE := $(BUILD)/rdmatool-fields.7

LINK = $(call log_step,LD)$(CC) -pie $(ALL_CFLAGS) $(ALL_LDFLAGS) $(PROGRAM_LDFLAGS) -o $@ $^

.PHONY: all demo clean distclean
.DELETE_ON_ERROR:
.SECONDARY:

all: $(PROGRAMS) $(BUILD)/$(SONAME) $(FIELDS_PAGE)

build/config.mk:
	./configure

# These come after CFLAGS, where -fPIE would undo -fPIC.
$(BUILD)/obj/lib/%.o: DIRECTORY_FLAGS = -fPIC -fno-semantic-interposition
$(BUILD)/obj/rdma/%.o $(BUILD)/obj/man/%.o $(BUILD)/obj/tests/%.o: DIRECTORY_FLAGS = -Irdma

# Stack probes would fault in all of the worker's stack, an array that fits its thread's stack.
$(BUILD)/obj/lib/base/io_worker.o: HARDENING += -fno-stack-clash-protection

# 'make lint' reads the warnings from the .log file, instead of compiling the source again.
$(BUILD)/obj/%.o: %.c $(CONFIG)/config.mk
	@mkdir -p $(@D)
	$(call log_step,CC)$(CC) $(ALL_CPPFLAGS) $(ALL_CFLAGS) $(DIRECTORY_FLAGS) -MMD -MP -MT '$$(BUILD)/obj/$*.o' \
		-c -o $@ $< 2>$(@:.o=.log); status=$$?; cat $(@:.o=.log) >&2; exit $$status

# The directories are prerequisites so that a deleted source leaves its archive.
$(LIB_ARCHIVE): $(LIB_OBJECTS) $(sort $(dir $(LIB_SOURCES)))
$(CLI_ARCHIVE): $(call objects,$(CLI_SOURCES)) $(sort $(dir $(CLI_SOURCES)))
$(LIB_ARCHIVE) $(CLI_ARCHIVE):
	@mkdir -p $(@D) && rm -f $@
	$(call log_step,AR)$(AR) qcs $@ $(filter %.o,$^)

$(BUILD)/rdmatool: $(call objects,$(MAIN_SOURCE)) $(CLI_ARCHIVE) $(LIB_ARCHIVE)
	$(LINK) $(LIBS)

ifdef HAVE_LIBMICROHTTPD
$(BUILD)/rdmatool-exporter: $(call objects,$(EXPORTER_SOURCES)) $(CLI_ARCHIVE) $(LIB_ARCHIVE)
	$(LINK) $(LIBMICROHTTPD_LIBS) $(LIBS)
else
$(BUILD)/rdmatool-exporter:
	$(error rdmatool-exporter needs libmicrohttpd; install libmicrohttpd-dev and run ./configure again)
endif

# Only what the public functions reach is linked from the archive. A stuck worker may run the
# library's code after dlclose(), so it is never unloaded.
$(BUILD)/$(SONAME): $(call objects,$(filter lib/api/api%,$(LIB_SOURCES))) $(LIB_ARCHIVE) lib/api/librdmatool.map
	$(call log_step,LD)$(CC) $(ALL_CFLAGS) $(ALL_LDFLAGS) -fPIC -shared -Wl,-soname,$(SONAME),-z,nodelete \
		-Wl,--version-script=$(filter %.map,$^) -o $@ $(filter-out %.map,$^) $(LIB_LIBS)

$(BUILD)/fields-page: $(call objects,man/fields.c) $(CLI_ARCHIVE) $(LIB_ARCHIVE)
	$(LINK) $(LIBS)

# A cross build cannot run the generator without an EMULATOR, so its page lists no fields.
$(FIELDS_PAGE): man/rdmatool-fields.7.in $(BUILD)/fields-page
	$(call log_step,GEN)$(if $(and $(CROSS),$(if $(EMULATOR),,1)),cat,$(EMULATOR) $(BUILD)/fields-page) <$< >$@

demo: all
	@BUILD='$(abspath $(BUILD))' tests/demo

# The configuration stays, or the next 'make install' would go to the default prefix.
clean:
	[ ! -d '$(BUILD)' ] || find '$(BUILD)/' -mindepth 1 -maxdepth 1 ! -name 'config.*' -exec rm -rf {} +

distclean:
	rm -rf '$(BUILD)'

include packaging/install.mk packaging/portable/portable.mk packaging/kubernetes.mk tests/tests.mk tests/fuzz/fuzz.mk
-include $(shell find $(BUILD)/obj -name '*.d' 2>/dev/null)
