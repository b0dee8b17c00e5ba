#!/usr/bin/env bats
# The portable programs of the cross build, on RHEL 8's glibc and in their image.
load ../release/helpers
load ../hardening
load ../portable

@test "the programs are hardened, and sign their return addresses" {
	local program
	for program in "$BUILD"/../{,portable/bin/}rdmatool{,-exporter}; do
		assert_hardened_elf "$program"
	done
	aarch64-linux-gnu-objdump --disassemble=main "$BUILD/../rdmatool" | grep paciasp
}

# With 64 KiB pages on a host with smaller ones, qemu-user cannot load the libdl of glibc 2.28.
@test "the programs run on glibc 2.28, and on Debian's where pages are 64 KiB" {
	local capture=$ROOT/tests/data/demo.capture program emulator
	emulator=(qemu-aarch64 -L "$("$ROOT/tests/systems/fetch-glibc")/aarch64-conda-linux-gnu/sysroot")
	cd "$BATS_TEST_TMPDIR"
	tar -xf "$BUILD/../rdmatool-$VERSION-portable-aarch64.tar.gz" --strip-components=1
	for program in bin/*; do
		assert_portable_elf "$program"
		assert_equal "$(readelf -lW "$program" | awk '$1 == "LOAD" { print $NF }' | sort -u)" 0x10000
		assert_equal "$("${emulator[@]}" "$program" -V)" "${program#bin/} $VERSION"
		assert_equal "$("$BUILD/../emulate" -p 65536 "$program" -V)" "${program#bin/} $VERSION"
	done
	mkdir captures
	zstd <"$capture" >captures/demo.capture.zst
	run --separate-stderr "${emulator[@]}" bin/rdmatool --from captures res show qp
	assert_status 0
	assert_contains "$output" 'lqpn 17'
	assert_output "$("$BUILD/../emulate" -p 65536 bin/rdmatool --from captures res show qp)"
	assert_output "$(rdmatool --from captures res show qp)"
}

@test "the image has the libraries of its programs and of each provider" {
	local file
	cd "$BATS_TEST_TMPDIR"
	skopeo copy -q "oci-archive:$BUILD/../rdmatool-$VERSION-oci.tar" oci:layout:test
	umoci raw unpack --rootless --image layout:test root
	assert_equal "$(qemu-aarch64 -L root root/usr/local/bin/rdmatool -V)" "rdmatool $VERSION"
	for file in $(readelf --dynamic root/usr/lib/*/{*.so.*,libibverbs/*.so} | sed -n 's/.*(NEEDED).*\[\(.*\)\]/\1/p' | sort -u); do
		[[ -s root/usr/lib/aarch64-linux-gnu/$file || -s root/lib/$file ]] || fail "the image lacks $file"
	done
	[[ -s root/etc/libibverbs.d/mlx5.driver ]]
}
