#!/usr/bin/env bats
# Running out of memory or descriptors while a capture is read.

load helpers

# assert_survives_faults KIND STEP WORD...
assert_survives_faults() {
	run inject_faults "$1" "$2" --from "$ROOT/tests/data/demo.capture" "${@:3}"
	assert_status 0
}

@test "whichever allocation fails, the output is whole or the command fails" {
	[[ ! ${SANITIZE-} ]] || skip 'the sanitizer has its own allocator'
	assert_survives_faults memory 5 res show qp comm trainer
	assert_survives_faults memory 7 -j port
	assert_survives_faults memory 11 ps
	assert_survives_faults memory 11 res tree
	assert_survives_faults memory 13 doctor
	assert_survives_faults memory 47 --from "$ROOT/tests/data/hosts/mtu-1500.capture" compare
	assert_survives_faults memory 13 metrics --by job
}

@test "without a descriptor for the capture, the command fails" {
	assert_survives_faults descriptors 1 ps
}
