#!/usr/bin/env bats
# The RDMA and link messages of the kernel's log, in captures.
load helpers

setup() { reset_guest; }

# Earlier tests leave messages, so the fact may have several records, and names that are not UTF-8.
extract_kernel_log() {
	jq -jn 'foreach inputs as $record (null; $record.fact // .;
		select(. == "kernel-log") | $record.text // ($record.data // "" | @base64d))'
}

@test "a capture has a port's flap with its time, also when redacted, and needs no permission" {
	local before after file records
	cd "$BATS_TEST_TMPDIR" || return
	guest sh -ec 'cd /tmp
		rm -f flap.*
		echo "infiniband rxe77: set down" >/dev/kmsg
		date +%s
		ip link set eth0 down
		until grep -q DOWN /sys/class/infiniband/rxe0/ports/1/state; do sleep 0.1; done
		ip link set eth0 up
		until grep -q ACTIVE /sys/class/infiniband/rxe0/ports/1/state; do sleep 0.1; done
		rdmatool capture flap.capture
		rdmatool --from flap.capture capture --redact flap.redacted
		date +%s' >window
	read -r before after < <(xargs <window)
	for file in flap.capture flap.redacted; do
		records=$(guest cat /tmp/$file | extract_kernel_log | tr '\n' ' ')
		assert_matches "$records" 'record link-down time ([0-9]+) [a-z0-9 ]*device rxe0 .*record link-up time [0-9]+ [a-z0-9 ]*device rxe0'
		refute_contains "$records" rxe77
		[[ $records =~ .*record\ link-down\ time\ ([0-9]+)[0-9]{9}\  ]]
		# The log's clock starts a little before the raw clock does.
		echo "flap at ${BASH_REMATCH[1]}, between $before and $after"
		((BASH_REMATCH[1] >= before - 5 && BASH_REMATCH[1] <= after + 5))
	done
	run --separate-stderr guest sh -c 'echo 1 >/proc/sys/kernel/dmesg_restrict
		/usr/bin/setpriv --reuid 65534 --regid 65534 --clear-groups rdmatool capture - | grep kernel-log
		echo 0 >/proc/sys/kernel/dmesg_restrict'
	assert_json '.error == 1 or .error == 13' true
	refute_contains "$stderr" kmsg
}
