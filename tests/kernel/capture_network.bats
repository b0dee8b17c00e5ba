#!/usr/bin/env bats
# What capture --query records about connections that have no QP.
load helpers

# get_fact KEY: prints the text of that fact in the test's capture.
get_fact() {
	jq -j --arg key "$1" 'select(.fact == $key).text' "$BATS_TEST_TMPDIR/capture"
}

@test "a capture has the neighbours, routes, CM counters and NVMe states of the host" {
	local port=/sys/kernel/config/nvmet/ports/7 subsystem=/sys/kernel/config/nvmet/subsystems/states index
	reset_guest
	index=$(device_index rxe0)
	guest sh -ec "ip -batch - <<-END
			link set eth0 arp on
			neighbour add 192.0.2.7 lladdr 02:00:00:00:00:07 dev eth0
			neighbour add 2001:db8::8 lladdr 02:00:00:00:00:08 dev eth0 nud stale
			neighbour add 192.0.2.9 dev eth0 nud failed
			route add default via 192.0.2.7 table 100
			route add 203.0.113.0/24 nexthop via 192.0.2.7 nexthop via 198.51.100.7
		END
		modprobe -a nvmet-rdma nvme-rdma
		[ -d /sys/kernel/config/nvmet ] || mount -t configfs none /sys/kernel/config
		/boot/mkdir $port $subsystem
		cd $port; echo ipv4 >addr_adrfam; echo rdma >addr_trtype
		echo 192.0.2.1 >addr_traddr; echo 4420 >addr_trsvcid; /boot/ln -s $subsystem subsystems/
		echo transport=rdma,traddr=192.0.2.1,trsvcid=4420,nqn=nqn.2014-08.org.nvmexpress.discovery,reconnect_delay=900,ctrl_loss_tmo=-1 >/dev/nvme-fabrics
		/boot/rm subsystems/*; cd /; /boot/rmdir $port $subsystem"
	wait_until guest grep -qx connecting /sys/class/nvme/nvme0/state
	guest rdmatool capture --query --window 0.2 "$BATS_TEST_TMPDIR/capture"
	assert_equal "$(get_fact 'neighbours eth0' | sort)" 'failed 192.0.2.9
permanent 192.0.2.7 02:00:00:00:00:07
stale 2001:db8::8 02:00:00:00:00:08'
	assert_equal "$(get_fact 'routes eth0' | grep -v fe80 | sort)" 'route 100 0.0.0.0/0 192.0.2.7
route 254 192.0.2.0/24
route 254 2001:db8::/64
route 254 203.0.113.0/24 192.0.2.7'
	assert_equal "$(get_fact nvme-states)" 'nvme0 connecting'
	assert_matches "$(get_fact "cm-counters $index 1")" $'^req [1-9][0-9]* [0-9]+ [1-9][0-9]*\nrep .*\nrej .*\nrtu '
	assert_matches "$(get_fact "cm-counters $index 1 later")" '^req [1-9]'
	reset_guest
}
