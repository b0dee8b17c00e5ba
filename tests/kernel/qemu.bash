# The emulated machine. Booting and restoring must describe exactly the same one. It has one CPU,
# because with two QEMU 7.2 can crash a kernel that patches its own code. The CPU lacks cmpxchg16b,
# after which QEMU 7.2 can leave garbage in EFLAGS; an interrupt at that moment makes the kernel panic.

GUEST_MIB=${GUEST_MIB:-3072}

# exec_qemu RUN-DIRECTORY ROOT [OPTION]...: the guest has no network, so nothing leaves it.
exec_qemu() {
	local run=$1 root=$2 devices=() channel share
	shift 2
	for channel in {0..7}; do
		devices+=(-chardev "pipe,id=port$channel,path=${run//,/,,}/port$channel"
			-device "virtserialport,chardev=port$channel,name=channel$channel")
	done
	for share in usr:/usr etc:/etc "root:$root"; do
		share=${share//,/,,}
		devices+=(-virtfs "local,mount_tag=${share%%:*},path=${share#*:},security_model=none,multidevs=remap,readonly=on")
	done
	exec setpriv --pdeathsig KILL qemu-system-x86_64 -accel tcg -cpu qemu64,-cx16 -smp 1 -m "$GUEST_MIB" \
		-nodefaults -nic none -display none -no-reboot -serial "file:$run/console" \
		-device virtio-serial,max_ports=9 "${devices[@]}" \
		-virtfs "local,mount_tag=shared,path=${run//,/,,}/shared,security_model=none,multidevs=remap" "$@"
}

# Prints a new directory for one guest's FIFOs, console and shared files.
make_run_directory() {
	local run
	run=$(mktemp -d --tmpdir rdmatool-vm.XXXXXX)
	mkfifo "$run"/port{0..7}.{in,out}
	mkdir -m 777 "$run/shared"
	echo "$run"
}
