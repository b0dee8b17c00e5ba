#!/usr/bin/env bats
# Installs from the tarball. The source tree is gone before anything is run.
load helpers

setup_file() {
	export PREFIX=$BATS_FILE_TMPDIR/prefix STAGE="$BATS_FILE_TMPDIR/a stage"
	export PKG_CONFIG_PATH=$PREFIX/lib/pkgconfig LD_LIBRARY_PATH=$PREFIX/lib
	cd "$BATS_FILE_TMPDIR" || return
	unpack_tarball .
	list_files source >before
	build_source source --prefix="$PREFIX"
	(umask 077 && run_quietly make -C source install LDCONFIG=)
	run_quietly make -C source install DESTDIR="$STAGE" prefix=/usr libdir=/usr/lib64
	cp -a "$STAGE" staged
	touch "$STAGE/usr/bin/rdma"
	run_quietly make -C source uninstall DESTDIR="$STAGE" prefix=/usr libdir=/usr/lib64
	run_quietly make -C source dist
	mv source/build/*.tar.gz again.tar.gz
	run_quietly make -C source install DESTDIR="$PWD/spaced" prefix='/opt/r & d'
	run_quietly make -C source clean
	list_files source/build >cleaned
	run_quietly make -C source distclean
	list_files source >after
	rm -rf source
}

setup() {
	cd "$BATS_TEST_TMPDIR" || return
}

# compile_program COMPILER FILE: against the installed library, as the manual describes.
compile_program() {
	# shellcheck disable=SC2046 # a list of words
	$1 -Wall -Wextra -pedantic -Werror "$2" -o program $(pkg-config --cflags --libs librdmatool)
}

@test "installed from the tarball, the program lists QPs" {
	assert_main_job "$PREFIX/bin/rdmatool"
}

@test "the tarball has no file that a clone lacks, and git ignores the build" {
	[[ -e $ROOT/.git ]] || skip 'this is not a git checkout'
	git -C "$ROOT" ls-files >tracked
	assert_equal "$(grep -vxFf tracked "$BATS_FILE_TMPDIR/before")" ''
	git -C "$ROOT" check-ignore build/rdmatool
}

@test "every part is installed, and everyone can read it whatever the umask" {
	local file
	for file in bin/rdmatool{,-exporter} include/rdmatool/rdmatool.h lib/librdmatool.so{,.0} \
		lib/pkgconfig/librdmatool.pc lib/systemd/system/rdmatool-exporter.service \
		share/rdmatool/rdmatool-{alerts.yml,dashboard.json} share/bash-completion/completions/rdmatool \
		share/rdmatool/rdmatool.py share/zsh/site-functions/_rdmatool share/fish/vendor_completions.d/rdmatool.fish \
		share/doc/rdmatool/{README.md,docs/installing.md}; do
		[[ -s $PREFIX/$file ]] || fail "$file is missing"
	done
	assert_prints_nothing find "$PREFIX" ! -perm -o+r -o -type d ! -perm -o+x
}

@test "man finds every page and every function" {
	local page
	for page in "$ROOT"/man/*.[38] rdmatool-fields.7 rdmatool_{open,list,text}.3; do
		page=${page##*/}
		run_quietly man -M "$PREFIX/share/man" -w "${page##*.}" "${page%.*}"
	done
}

@test "nothing has the name of iproute2's program, pages or completion" {
	run list_files "$PREFIX"
	assert_status 0
	assert_equal "$(grep -E '(^|/)_?rdma([-.][^/]*)?$' <<<"$output")" ''
}

@test "the unit and the pkg-config file name the chosen directories, and not DESTDIR" {
	cd "$BATS_FILE_TMPDIR/staged/usr"
	grep -q '^ExecStart=/usr/bin/rdmatool-exporter ' lib/systemd/system/rdmatool-exporter.service
	assert_equal "$(PKG_CONFIG_PATH=lib64/pkgconfig pkg-config --variable libdir librdmatool)" /usr/lib64
	assert_equal "rdmatool $(pkg-config --modversion librdmatool)" "$("$PREFIX/bin/rdmatool" -V)"
}

@test "a space in the prefix splits no word of the unit or the pkg-config file" {
	cd "$BATS_FILE_TMPDIR/spaced/opt/r & d"
	grep -qF 'ExecStart=/opt/r\x20&\x20d/bin/rdmatool-exporter ' lib/systemd/system/rdmatool-exporter.service
	assert_equal "$(PKG_CONFIG_PATH=lib/pkgconfig pkg-config --libs librdmatool | xargs printf '[%s]')" \
		'[-L/opt/r & d/lib][-lrdmatool]'
}

@test "make clean preserves the configuration, and only that" {
	assert_equal "$(xargs <"$BATS_FILE_TMPDIR/cleaned")" 'config.h config.mk'
}

@test "uninstall removes all that was installed, and nothing else" {
	assert_equal "$(list_files "$STAGE")" usr/bin/rdma
}

@test "the build writes only under build/" {
	diff -u "$BATS_FILE_TMPDIR"/{before,after}
}

@test "the tarball holds all that git does, and can rebuild the tarball" {
	cmp "$BATS_FILE_TMPDIR/again.tar.gz" "$BUILD/rdmatool-$VERSION.tar.gz"
	[[ -e $ROOT/.git ]] || skip 'this is not a git checkout'
	run git -C "$ROOT" ls-files
	assert_status 0
	assert_equal "$(grep -vxFf "$BATS_FILE_TMPDIR/before" <<<"$output")" ''
}

@test "the library exports the header's functions, versioned, and nothing else" {
	assert_contains "$(readelf -d "$PREFIX/lib/librdmatool.so")" 'soname: [librdmatool.so.0]'
	assert_equal "$(nm -D --defined-only "$PREFIX/lib/librdmatool.so" | awk '$2 != "A" { print $3 }' |
		sed 's/@@RDMATOOL_[0-9.]*$/()/' | sort)" \
		"$(sed -n 's/^[cisv].*[ *]\(rdmatool_[a-z_]*\)(.*/\1()/p' "$PREFIX/include/rdmatool/rdmatool.h" | sort)"
}

@test "the library brings its own dependencies, and none of the optional ones" {
	run ldd -r "$PREFIX/lib/librdmatool.so.0"
	assert_contains "$output" libmnl
	assert_equal "$(grep -E 'undefined|not found|ibverbs|ncurses|microhttpd' <<<"$output")" ''
}

@test "the header compiles alone and links, as C99 and as C++11" {
	printf '#include <rdmatool/rdmatool.h>\nint main(void) { rdmatool_close(0); return 0; }\n' | tee a.c >a.cpp
	compile_program 'cc -std=c99' a.c
	./program
	compile_program 'c++ -std=c++11' a.cpp
	./program
}

@test "the program in librdmatool(3) behaves as documented" {
	sed -n '/^\.Bd -literal/,/^\.Ed/{/^\./!s/\\e/\\/g;/^\./!p;}' "$PREFIX/share/man/man3/librdmatool.3" >example.c
	compile_program cc example.c
	run --separate-stderr ./program "$ROOT/tests/data/demo.capture"
	assert_status 0
	assert_matches "$output" $'^rxe0/1: QP 21 of pid [0-9]+\n1 in error$'
	run --separate-stderr ./program absent
	assert_status 1
	assert_stderr 'cannot open the capture absent'
}

@test "the example agent builds against the installed header, as C99 and C++11, and diagnoses a job" {
	local compiler
	for compiler in 'cc -std=c99' 'c++ -std=c++11 -x c++'; do
		compile_program "$compiler" "$ROOT/docs/examples/agent.c"
		run --separate-stderr ./program "$ROOT/tests/data/stuck"
		assert_status 0
		assert_matches "$output" $'^address-removed on gpu2 rxe0/1: .*\noutcome: fault$'
	done
}

@test "programs written for each release run against the installed library" {
	local input release
	for input in "$ROOT"/tests/data/{v1/host.capture,v1.1/hosts,v2.0/hosts}; do
		release=${input%/*}
		cc -I"$release" "$release/caller.c" -o program -L"$PREFIX/lib" -lrdmatool
		./program "$input" | diff -u "$release/caller.expected" -
	done
}
