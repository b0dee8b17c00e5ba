# install, uninstall, dist, deb and rpm; docs/installing.md describes them.

INSTALL = install
LDCONFIG = $(if $(DESTDIR),,$(if $(filter 0,$(shell id -u)),ldconfig))

FUNCTIONS = $(shell sed -n 's/^\t\(rdmatool_.*\);/\1/p' lib/api/librdmatool.map)
DIST = rdmatool-$(VERSION)
DIST_FILES = $(wildcard .ci .clang-format .clang-tidy .gitignore .shellcheckrc LICENSE Makefile \
	NEWS.md README.md configure docs include lib man packaging rdma tests)
SOURCE_DATE_EPOCH ?= $(if $(wildcard .git),$(shell git log -1 --format=%ct 2>/dev/null))

.PHONY: install uninstall dist deb rpm check-release

define newline


endef

# All that is installed. $1 is the macro that makes a command of: KIND, SOURCE, DIRECTORY and NAME.
files = $(foreach file,$3,$(call $1,$2,$(file),$4,$(notdir $(file)))$(newline))
define manifest
$(call files,$1,program,$(PROGRAMS),$(bindir))
$(call files,$1,data,$(BUILD)/$(SONAME),$(libdir))
$(call $1,link,$(SONAME),$(libdir),librdmatool.so)
$(call files,$1,data,include/rdmatool/rdmatool.h,$(includedir)/rdmatool)
$(call $1,template,packaging/librdmatool.pc.in,$(pkgconfigdir),librdmatool.pc)
$(call files,$1,data,man/librdmatool.3,$(mandir)/man3)
$(foreach name,$(FUNCTIONS),$(call $1,link,librdmatool.3,$(mandir)/man3,$(name).3)$(newline))
$(call files,$1,data,$(FIELDS_PAGE),$(mandir)/man7)
$(call files,$1,data,$(filter-out $(if $(EXPORTER),,%-exporter.8),$(wildcard man/*.8)),$(mandir)/man8)
$(call files,$1,data,NEWS.md README.md,$(docdir))
$(call files,$1,data,$(wildcard docs/*.md),$(docdir)/docs)
$(call files,$1,data,$(wildcard docs/development/*.md),$(docdir)/docs/development)
$(call $1,data,packaging/completion/rdmatool.bash,$(bashcompletiondir),rdmatool)
$(call $1,data,packaging/completion/rdmatool.zsh,$(zshcompletiondir),_rdmatool)
$(call files,$1,data,packaging/completion/rdmatool.fish,$(fishcompletiondir))
$(call files,$1,template,$(if $(EXPORTER),$(wildcard packaging/*.service)),$(systemdunitdir))
$(call files,$1,data,$(wildcard packaging/*.yml packaging/*.json),$(datadir)/rdmatool)
$(call files,$1,data,packaging/sos/rdmatool.py,$(sosplugindir))
endef

# replace PATTERN,TEXT,SPACE: the file's own syntax has SPACE for each space in TEXT.
replace = -e 's|$1|$(subst $() ,$3,$(subst |,\|,$(subst &,\&,$2)))|g'
put_program = $(INSTALL) -m 755 $1 $2
put_data = $(INSTALL) -m 644 $1 $2
put_link = ln -sf $1 $2
put_template = sed $(foreach name,VERSION prefix libdir includedir,$(call replace,@$(name)@,$($(name)),\\ )) \
	$(call replace,^ExecStart=,ExecStart=$(bindir)/,\\x20) $1 >$2 && chmod 644 $2
put = $(if $(V),,@)umask 022 && mkdir -p '$(DESTDIR)$3' && $(call put_$1,$2,'$(DESTDIR)$3/$4')
remove = $(if $(V),,@)rm -f '$(DESTDIR)$3/$4'

install: all
	$(call manifest,put)
	$(if $(LDCONFIG),-$(LDCONFIG))

uninstall:
	$(call manifest,remove)
	-@rmdir '$(DESTDIR)$(includedir)/rdmatool' '$(DESTDIR)$(datadir)/rdmatool' \
		'$(DESTDIR)$(docdir)/docs/development' '$(DESTDIR)$(docdir)/docs' '$(DESTDIR)$(docdir)'
	$(if $(LDCONFIG),-$(LDCONFIG))

# archive NAME: tar, writing the directory NAME to NAME.tar.gz. The same files give the same bytes.
archive = tar -c -I 'gzip -9n' -f $(BUILD)/$1.tar.gz --transform='s|^|$1/|S' --exclude-backups \
	--sort=name --owner=0 --group=0 --numeric-owner --mode=go=rX,u+w \
	$(if $(SOURCE_DATE_EPOCH),--mtime=@$(SOURCE_DATE_EPOCH))

dist:
	$(call archive,$(DIST)) $(DIST_FILES)

# Debian 12 has no package of GCC 16 to depend on, so the package builds get the configured CC.
# From the tarball, so that debian/ is never in the source tree.
deb: dist
	rm -rf $(BUILD)/deb && mkdir $(BUILD)/deb
	tar -xf $(BUILD)/$(DIST).tar.gz -C $(BUILD)/deb
	cp -R packaging/debian $(BUILD)/deb/$(DIST)/
	cd $(BUILD)/deb/$(DIST) && env -u MAKEFLAGS -u MAKELEVEL -u BUILD CC='$(CC)' dpkg-buildpackage -b -us -uc
	rm -rf $(BUILD)/deb/$(DIST)

# Debian's rpm knows none of the installed packages.
RPM_ON_DEBIAN = $(if $(wildcard /etc/debian_version),--nodeps --load packaging/rpm/debian.macros)

rpm: dist
	rm -rf $(BUILD)/rpm
	env -u MAKEFLAGS -u MAKELEVEL -u BUILD CC='$(CC)' rpmbuild -ba $(RPM_ON_DEBIAN) $(RPMFLAGS) \
		--define '_topdir $(abspath $(BUILD))/rpm' --define '_sourcedir $(abspath $(BUILD))' \
		packaging/rpm/rdmatool.spec
	cd $(BUILD)/rpm && mv RPMS/*/*.rpm SRPMS/*.rpm . && rm -rf -- */

check-release:
	+@$(SUBMAKE) -s kernel-programs dist
	@$(TEST_ENV) tests/run check $(or $(TESTS),$(wildcard tests/release/*.bats))
