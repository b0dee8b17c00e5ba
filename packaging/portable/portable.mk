# make portable: the two programs as files that need only glibc 2.28; docs/installing.md describes it.
# They are the ordinary objects, linked with the sources in this directory.

PORTABLE_TREE = $(BUILD)/portable
PORTABLE_NAME = $(DIST)-portable-$(MACHINE)
PORTABLE_PROGRAMS = $(PORTABLE_TREE)/bin/rdmatool $(PORTABLE_TREE)/bin/rdmatool-exporter
PORTABLE_OBJECTS = $(call objects,packaging/portable/glibc.c packaging/portable/libraries.c)
PORTABLE_TERMINAL = $(call objects,packaging/portable/terminal.c)
PORTABLE_LIBS = -larchive -lbz2 -llzma -lnettle -lz -lzstd $(if $(HAVE_LIBIBUMAD),-libumad) \
	$(filter-out -ldl -lm -lpthread -pthread,$(LIBMICROHTTPD_LIBS) $(LIBS))

.PHONY: portable

ifneq ($(and $(HAVE_NCURSESW),$(HAVE_LIBMICROHTTPD)),)
$(PORTABLE_TERMINAL): DIRECTORY_FLAGS = -DSCREEN_TERMINFO='"$(shell infocmp -0 -q -Q2 screen | tail -n 1 | tr -d '\t')"'

$(PORTABLE_TREE)/bin/rdmatool: $(call objects,$(MAIN_SOURCE)) $(PORTABLE_TERMINAL)
$(PORTABLE_TREE)/bin/rdmatool-exporter: $(call objects,$(EXPORTER_SOURCES))
$(PORTABLE_PROGRAMS): $(PORTABLE_OBJECTS) $(CLI_ARCHIVE) $(LIB_ARCHIVE) packaging/portable/link
	@mkdir -p $(@D)
	$(call log_step,LD)CC='$(CC)' LDFLAGS='$(CFLAGS) $(LDFLAGS)' packaging/portable/link $(PORTABLE_TREE)/licenses $@ \
		$(filter %.o,$^) $(filter %.a,$^) $(PORTABLE_LIBS)

portable: $(PORTABLE_PROGRAMS) $(FIELDS_PAGE)
	@rm -rf $(PORTABLE_TREE)/share
	@$(INSTALL) -D -m 644 -t $(PORTABLE_TREE)/share/man/man8 man/*.8
	@$(INSTALL) -D -m 644 -t $(PORTABLE_TREE)/share/man/man7 $(FIELDS_PAGE)
	@$(INSTALL) -D -m 644 -t $(PORTABLE_TREE)/share/rdmatool packaging/*.yml packaging/*.json packaging/completion/*
	@$(INSTALL) -m 644 -t $(PORTABLE_TREE) LICENSE NEWS.md README.md
	$(call archive,$(PORTABLE_NAME)) -C $(PORTABLE_TREE) LICENSE NEWS.md README.md bin licenses share
else
portable:
	$(error make portable needs ncursesw and libmicrohttpd; run './configure --install-deps')
endif
