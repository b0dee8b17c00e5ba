#!/usr/bin/env bats
# Debian's sos with our plugin. It runs no other plugin, and the guest has no network to upload to.

load ../helpers

setup_file() {
	reset_guest
	local plugins=sos/report/plugins
	cd "$BATS_FILE_TMPDIR" || return
	# sos prefers a copy of itself in the current directory. Loading its own plugins needs minutes here.
	cp -a /usr/lib/python3/dist-packages/sos .
	find $plugins -type f ! -name '__init__.*' -delete
	cp "$ROOT/packaging/sos/rdmatool.py" $plugins
	guest /boot/cp -a "$PWD/sos" /tmp

	load_testhca
	guest sh -ec 'rdma system set netns exclusive; ip netns add pod; rdma dev set testib0 netns pod'
	start_workload app qp count=2 pd count=20000
}

# run_sos_report OPTION...: sets $saved to the directory of the plugin's files.
run_sos_report() {
	run guest -t 600 env -C /tmp sos report --batch --build --no-report --tmp-dir "$BATS_TEST_TMPDIR" "$@"
	assert_status 0
	saved=$(echo "$BATS_TEST_TMPDIR"/sosreport-*/sos_commands/rdmatool)
}

@test "a report has a whole capture of all namespaces, beyond sos's size limit, and doctor's findings" {
	run_sos_report --log-size 1
	(($(wc -c <"$saved/host.capture") > 1048576)) || fail "$(ls -l "$saved")"
	run --separate-stderr rdmatool --from "$saved/host.capture" -j dev
	assert_status 0
	assert_json 'map(.netns + " " + .ifname)' '["host rxe0","host rxe1","pod testib0"]'
	run --separate-stderr rdmatool --from "$saved/host.capture" -j res show qp type RC
	assert_json '.[].lqpn' "$(workload_ids app qp)"
	assert_matches "$(<"$saved/doctor")" 'pod +subnet-manager +ok +testib0/1'
}

@test "a report that is to be cleaned has no capture" {
	stop_job app
	run_sos_report --clean --no-update
	assert_equal "$(ls "$saved")" doctor
}
