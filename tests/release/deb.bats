#!/usr/bin/env bats
# The Debian packages are unpacked, never installed.
load helpers

setup_file() {
	cd "$BATS_FILE_TMPDIR" || return
	unpack_tarball .
	DEB_BUILD_OPTIONS="nocheck noopt noautodbgsym parallel=${JOBS:-2}" run_quietly make -C source deb
	mv source/build/deb/* .
	[[ ! -e source/debian ]]
	rm -rf source
	for package in *.deb; do dpkg-deb -x "$package" root; done
}

setup() {
	cd "$BATS_FILE_TMPDIR" || return
}

@test "lintian finds no error and no warning" {
	run_quietly lintian --fail-on error,warning rdmatool_*.changes
}

@test "the packages that the tests install are enough to build it" {
	local installed needed
	installed=$(sed -n "/^[a-z]*_packages='/,/'\$/p" "$ROOT/configure")
	# dpkg-buildpackage requires build-essential implicitly.
	for needed in build-essential $(sed -n '/^Build-Depends:/,/[^,]$/{s/Build-Depends:\|-compat.*\|,//g;p;}' \
		"$ROOT/packaging/debian/control"); do
		grep -qw -- "$needed" <<<"$installed" || fail "configure does not install $needed"
	done
}

@test "the packaged program lists QPs, and has the package's version" {
	assert_main_job root/usr/bin/rdmatool
	assert_equal "$(root/usr/bin/rdmatool -V)" "rdmatool $(dpkg-deb -f rdmatool_*.deb Version)"
}

@test "the program's package does not bring in a web server or libibverbs" {
	run dpkg-deb -f rdmatool_*.deb Depends Recommends
	assert_contains "$output" libmnl0
	assert_equal "$(grep -E 'microhttpd|ibverbs' <<<"$output")" ''
}

@test "installing the exporter neither enables nor starts it" {
	[[ -s root/lib/systemd/system/rdmatool-exporter.service ]]
	dpkg-deb -e rdmatool-exporter_*.deb control
	# debhelper enables a unit again only if an earlier version was installed and enabled.
	assert_contains "$(<control/postinst)" "debian-installed 'rdmatool-exporter.service'"
	assert_equal "$(grep -E '(invoke|systemctl|_dh_action=).*\<(re)?start\>' control/postinst | grep -v try-restart)" ''
	assert_prints_nothing find root -path '*.wants/*'
}

@test "the plugin for sos is beside those of Debian's sos" {
	local plugins
	plugins=$(dpkg -L sosreport | grep -x '.*/sos/report/plugins')
	cmp "$ROOT/packaging/sos/rdmatool.py" "root$plugins/rdmatool.py"
}
