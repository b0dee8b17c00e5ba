#!/usr/bin/env bats
# configure, and one build without any optional library.
# shellcheck disable=SC2154 # bats' run sets stderr
load helpers

setup_file() {
	# Within the source tree, where the guest can see it.
	export LEAN=$BUILD/lean
	# make accepts no space in a file's name, and the path of the source tree may have one.
	export LEAN_BUILD=${LEAN#"$ROOT"/}
	rm -rf "$LEAN"
	cd "$ROOT" || return
	./configure --builddir="$LEAN" CFLAGS=-O0 --without-{libibverbs,libibumad,ncursesw,libmicrohttpd} >"$BATS_FILE_TMPDIR/configure.log"
	# A link to ccache would find another compiler under the PATH that some tests set.
	COMPILER=$(PATH=${PATH//"/usr/lib/ccache:"/} command -v "$(sed -n 's/^CC = //p' "$LEAN/config.mk")")
	export COMPILER
	run_quietly make -j"${JOBS:-2}" BUILD="$LEAN_BUILD" WERROR=1 install DESTDIR="$LEAN/root" prefix=/usr
}

teardown_file() {
	rm -rf "$LEAN"
}

configure() {
	run --separate-stderr "$ROOT/configure" --builddir="$BATS_TEST_TMPDIR/build" "$@"
}

# hide_module MODULE: a pkg-config that does not know it.
hide_module() {
	# shellcheck disable=SC2016 # for the script
	printf '#!/bin/sh\n[ "$*" != "--exists %s" ] && exec pkg-config "$@"\n' "$1" >"$BATS_TEST_TMPDIR/pkg-config"
	chmod +x "$BATS_TEST_TMPDIR/pkg-config"
	export PKG_CONFIG=$BATS_TEST_TMPDIR/pkg-config
}

@test "without the optional libraries the program lists QPs, and links none of them" {
	assert_main_job "$LEAN/rdmatool"
	run ldd "$LEAN/rdmatool"
	assert_status 0
	assert_equal "$(grep -E 'ibverbs|ncurses|tinfo|microhttpd' <<<"$output")" ''
}

@test "without libibverbs, dev limits names the missing library" {
	run --separate-stderr "$ROOT/tests/kernel/vm" "$LEAN/rdmatool" dev limits rxe0
	assert_status 3
	assert_stderr 'built without libibverbs'
}

@test "without ncursesw, top names the missing library" {
	run --separate-stderr "$LEAN/rdmatool" top
	assert_status 1
	assert_stderr 'built without ncursesw'
}

@test "without libmicrohttpd no part of the exporter is installed, and the build reports why" {
	run list_files "$LEAN/root"
	assert_status 0
	assert_equal "$(grep exporter <<<"$output")" ''
	assert_contains "$(<"$BATS_FILE_TMPDIR/configure.log")" 'libmicrohttpd: no, so there is no rdmatool-exporter'
	run --separate-stderr make -C "$ROOT" BUILD="$LEAN_BUILD" "$LEAN_BUILD/rdmatool-exporter"
	assert_status 2
	assert_stderr 'rdmatool-exporter needs libmicrohttpd'
	"$LEAN/rdmatool" --from "$ROOT/tests/data/demo.capture" metrics | grep -q '^rdma_resources{'
}

@test "a cross build gets a field reference without running what it built" {
	cd "$ROOT"
	rm "$LEAN/rdmatool-fields.7"
	run_quietly make BUILD="$LEAN_BUILD" CROSS=1
	mandoc -Tlint -Wwarning "$LEAN/rdmatool-fields.7"
	assert_equal "$(grep -c '^\.Ss' "$LEAN/rdmatool-fields.7")" 0
	rm "$LEAN/rdmatool-fields.7"
	run_quietly make BUILD="$LEAN_BUILD" CROSS=1 EMULATOR=env
	grep -q '^\.Ss qp$' "$LEAN/rdmatool-fields.7"
}

@test "a compiler whose programs cannot run here makes a cross build" {
	configure LDFLAGS=-Wl,--dynamic-linker=/absent/ld.so
	assert_status 0
	grep -qx 'CROSS = 1' "$BATS_TEST_TMPDIR/build/config.mk"
	configure --build=x86_64-linux-gnu --host=absent-linux-gnu
	assert_status 1
	assert_stderr "'absent-linux-gnu-gcc' cannot run"
}

@test "a missing library is named by its package" {
	hide_module libmnl
	configure
	assert_status 1
	assert_stderr 'install libmnl-dev'
	hide_module ncursesw
	configure
	assert_status 0
	assert_contains "$output" "no 'rdmatool top'; install libncurses-dev"
	configure --with-ncursesw
	assert_status 1
	assert_stderr 'install libncurses-dev'
}

@test "a library that is too old is named with both versions" {
	local name
	for name in json-c:0.13.1 libmicrohttpd:0.9.33; do
		printf 'Name: old\nDescription: old\nVersion: %s\n' "${name#*:}" >"$BATS_TEST_TMPDIR/${name%:*}.pc"
	done
	PKG_CONFIG_PATH=$BATS_TEST_TMPDIR configure
	assert_status 1
	assert_stderr 'json-c is 0.13.1, and rdmatool needs 0.15 or later'
	rm "$BATS_TEST_TMPDIR/json-c.pc"
	PKG_CONFIG_PATH=$BATS_TEST_TMPDIR configure
	assert_status 0
	assert_contains "$output" 'libmicrohttpd is 0.9.33, and rdmatool needs 0.9.71 or later, so there is no rdmatool-exporter'
}

@test "kernel headers that are too old are named before the build fails" {
	mkdir "$BATS_TEST_TMPDIR/linux"
	touch "$BATS_TEST_TMPDIR/linux/close_range.h"
	CPATH=$BATS_TEST_TMPDIR configure
	assert_status 1
	assert_stderr 'install linux-libc-dev of Linux 5.9 or later'
}

# write_mock NAME SCRIPT: a command on the PATH of configure_on_debian.
write_mock() {
	mkdir -p "$BATS_TEST_TMPDIR/bin"
	printf '#!/bin/sh\n%s\n' "$2" >"$BATS_TEST_TMPDIR/bin/$1"
	chmod +x "$BATS_TEST_TMPDIR/bin/$1"
}

# configure_on_debian OPTION...: a copy of configure, with Debian 12's GCC 12 and an empty cache.
# apt-get and fetch-gcc are mocks that append their arguments to the file "calls".
configure_on_debian() {
	cd "$BATS_TEST_TMPDIR" || return
	write_mock apt-get 'echo "apt-get $*" >>calls'
	write_mock apt-cache 'exit 100'
	write_mock sudo 'exec "$@"'
	write_mock fetch-gcc "echo fetch-gcc >>calls; ln -s '$COMPILER' cache/rdmatool-tests/bin/gcc-16"
	mkdir -p packaging cache/rdmatool-tests/bin
	mv bin/fetch-gcc packaging
	cp "$ROOT/configure" .
	run --separate-stderr env -u CC PATH="$PWD/bin:/usr/bin" XDG_CACHE_HOME="$PWD/cache" ./configure "$@"
}

@test "an older compiler is refused, with its version and the required one" {
	configure CC=gcc-12
	assert_status 1
	assert_stderr "'gcc-12' is GCC 12, and rdmatool needs GCC 16 or later"
	[[ ! -e $BATS_TEST_TMPDIR/build/config.mk ]]
	write_mock clang "printf '#define __GNUC__ 4\\n#define __clang_major__ 14\\n'"
	configure CC="$BATS_TEST_TMPDIR/bin/clang"
	assert_status 1
	assert_stderr 'is clang 14, and rdmatool needs GCC 16 or later, or clang 22 or later'
	configure CC=clang-22
	assert_status 0
}

@test "--install-deps fetches GCC 16 once, and a later configure finds it" {
	configure_on_debian
	assert_status 1
	assert_stderr "'cc' is GCC 12, and rdmatool needs GCC 16"
	[[ ! -e calls ]]
	for option in --install-deps --install-deps --prefix=/usr; do
		configure_on_debian "$option"
		assert_status 0
		grep -x "CC = $PWD/cache/rdmatool-tests/bin/gcc-16" build/config.mk
	done
	assert_equal "$(grep -c fetch-gcc calls)" 1
}

@test "--install-deps fetches no compiler if gcc-16 is on PATH" {
	write_mock gcc-16 "exec '$COMPILER' \"\$@\""
	configure_on_debian --install-deps
	assert_status 0
	grep -x 'CC = gcc-16' build/config.mk
	assert_equal "$(grep -c fetch-gcc calls)" 0
}

# with_dnf STATUS OPTION...: configures where there is no apt, and dnf only records its arguments.
with_dnf() {
	local bin=$BATS_TEST_TMPDIR/bin tool
	mkdir -p "$bin"
	ln -sf "$COMPILER" "$bin/cc"
	for tool in as dirname id ld mkdir pkg-config rm sed; do ln -sf "$(PATH=/usr/bin command -v $tool)" "$bin"; done
	printf '#!/bin/sh\necho "$*" >>"%s/asked"\nexit %d\n' "$bin" "$1" >"$bin/dnf"
	printf '#!/bin/sh\nexec "$@"\n' >"$bin/sudo"
	chmod +x "$bin/dnf" "$bin/sudo"
	run --separate-stderr env PATH="$bin" "$ROOT/configure" --builddir="$BATS_TEST_TMPDIR/build" "${@:2}"
}

@test "where there is dnf, it installs with that, names RPMs, and enables no repository" {
	with_dnf 0 --install-deps
	assert_status 0
	with_dnf 1 --install-deps
	assert_status 1
	assert_stderr 'dnf config-manager --set-enabled crb'
	with_dnf 0 --install-deps=test
	assert_status 1
	assert_stderr "'make test' needs Debian 12"
	assert_equal "$(grep -c ' install gcc .* libmnl-devel libnl3-devel json-c-devel ' "$BATS_TEST_TMPDIR/bin/asked")" 2
	assert_equal "$(wc -l <"$BATS_TEST_TMPDIR/bin/asked")" 2
	hide_module json-c
	with_dnf 0
	assert_status 1
	assert_stderr 'install json-c-devel'
}

@test "an unknown option is tolerated, and a prefix that would install elsewhere is not" {
	configure --disable-silent-rules --localstatedir=/var
	assert_status 0
	configure --prefix=here
	assert_status 1
	assert_stderr "--prefix needs an absolute directory, not 'here'"
	configure --prefix='/opt/c#/rdma'
	assert_status 1
	assert_stderr '--prefix cannot hold #'
}

@test "the source tree is never mistaken for the directory that make clean empties" {
	local directory
	for directory in . ''; do
		run --separate-stderr make -n -C "$ROOT" clean BUILD="$directory"
		assert_status 2
		assert_stderr 'BUILD must be a directory of its own'
	done
}
