# What a command leaves behind in the guest: runs of modprobe, and lines in the kernel's log.

# From now on, the kernel's modprobe only records its calls.
record_modprobe() {
	guest sh -ec 'printf "#!/boot/sh\necho \"\$*\" >>/run/modprobe.calls\nexit 1\n" >/run/modprobe
		chmod 755 /run/modprobe' </dev/null
	guest_write /proc/sys/kernel/modprobe /run/modprobe
}

forget_traces() {
	guest /boot/sh -c ': >/run/modprobe.calls; /boot/dmesg -c >/dev/null' </dev/null
}

# Prints modprobe's calls and the kernel's new lines. Two are the guest's own doing: its random
# numbers become ready, and the fake adapter's registers are in RAM, which x86 remarks on.
print_traces() {
	guest /boot/sh -c '/boot/cat /run/modprobe.calls &&
		/boot/dmesg | /boot/sed "/crng init done/d; /PAT: .* map pfn RAM range/d"' </dev/null
}

# list_side_effects USER COMMAND...
list_side_effects() {
	forget_traces
	guest -u "$@" >"$BATS_TEST_TMPDIR/output" 2>&1 || true
	print_traces
}
