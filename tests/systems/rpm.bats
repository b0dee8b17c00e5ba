#!/usr/bin/env bats
# The RPMs are built by Debian's rpm and unpacked, never installed. The compiler is the one that
# './configure --install-deps' fetches on Debian 12, even if this machine has its own GCC 16.
load ../release/helpers
load ../hardening

setup_file() {
	local package
	cd "$BATS_FILE_TMPDIR" || return
	unpack_tarball .
	CC=$("$ROOT/packaging/fetch-gcc")
	export CC
	# These are the flags of Fedora's that can break a program, with less optimisation to save time.
	CFLAGS='-O1 -flto=auto -ffat-lto-objects -fPIE -D_FORTIFY_SOURCE=3' LDFLAGS='-pie -Wl,-z,now' \
		run_quietly make -C source rpm
	mv source/build/rpm/* .
	rm -rf source
	mkdir root
	for package in *.{x86_64,noarch}.rpm; do rpm2cpio "$package" | cpio -idD root --quiet; done
}

setup() {
	cd "$BATS_FILE_TMPDIR" || return
}

@test "rpmlint finds no error and no warning" {
	run_quietly rpmlint --strict --config "$ROOT/tests/systems/rpmlint.toml" ./*.rpm
}

@test "the packaged program lists QPs, and has the package's version" {
	assert_main_job root/usr/bin/rdmatool
	assert_equal "$(root/usr/bin/rdmatool -V)" "rdmatool $(rpm -qp --qf '%{VERSION}' rdmatool-[0-9]*.x86_64.rpm)"
}

@test "the packaged programs are hardened, and name no path of the fetched compiler" {
	local file
	for file in root/usr/bin/* root/usr/lib*/librdmatool.so.0; do
		assert_hardened_elf "$file"
		refute_prints rdmatool-tests readelf --program-headers --dynamic "$file"
	done
}

@test "the program's package does not bring in a web server or libibverbs" {
	run rpm -qp --requires rdmatool-[0-9]*.x86_64.rpm
	assert_contains "$output" libmnl.so.0
	refute_contains "$output" microhttpd
	refute_contains "$output" ibverbs
}

@test "the library's package provides its soname, and the exporter's unit starts the packaged program" {
	assert_contains "$(rpm -qp --provides rdmatool-libs-*.rpm)" 'librdmatool.so.0('
	grep -q '^ExecStart=/usr/bin/rdmatool-exporter ' root/usr/lib/systemd/system/rdmatool-exporter.service
}

@test "the spec requires the versions that configure does" {
	local module version count=0
	while read -r module version; do
		grep -qE "^(require|check_optional)_module $module $version " "$ROOT/configure" || fail "$module $version"
		((++count))
	done < <(rpm -qp --requires ./*.src.rpm | sed -n 's/^pkgconfig(\(.*\)) >= /\1 /p')
	assert_equal "$count" 6
}
