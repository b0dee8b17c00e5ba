# assert_hardened_elf FILE: position-independent, with full RELRO and a non-executable stack.
assert_hardened_elf() {
	local headers
	headers=$(LC_ALL=C readelf --file-header --program-headers --dynamic --wide "$1")
	assert_matches "$headers" 'Type: +DYN'
	assert_contains "$headers" GNU_RELRO
	assert_contains "$headers" BIND_NOW
	assert_matches "$headers" 'GNU_STACK( +0x[0-9a-f]+)+ RW '
}
