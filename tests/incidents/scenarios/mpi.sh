# shellcheck shell=dash disable=SC2154,SC2034 # variables are shared with the staging scripts
# Open MPI over UCX and over libfabric. Every rank exchanges messages with every other.

stage_ucx_loss() {
	set_cause loss 'The RoCE packets to one port are dropped, and the job aborts'
	expect_port_alone
	retry_count=3
	run_mpi ucx
	drop_packets rx "$host" "$rail"
	wait_for_programs
}

stage_ucx_wireup_hang() {
	set_cause loss 'The RoCE packets to one port are dropped from the start, so RC QPs stay in INIT'
	expect_port_alone
	drop_packets rx "$host" "$rail"
	launch_mpi ucx
	wait_for_log 'step 0'
	wait_until has_resource "$host" qp 'RC state INIT'
	sleep 2
}

stage_ucx_ud_loss() {
	set_cause loss 'The RoCE packets from one port are dropped under a job that uses only UD, which hangs'
	expect_port_alone
	run_mpi ucx-ud
	drop_packets tx "$host" "$rail"
	sleep 2
}

stage_ucx_link_flap() {
	set_cause link-flap 'One port loses its carrier until the job aborts, and is up again in the captures'
	expect_port
	retry_count=3
	run_mpi ucx
	set_carrier "$host" "$rail" down
	wait_for_log 'retry counter exceeded'
	set_carrier "$host" "$rail" up
	wait_for_programs
}

stage_ucx_rank_stopped() {
	set_cause process-stopped 'One rank gets SIGSTOP, and the others wait for it'
	run_mpi ucx
	expect_process "$(get_last_pid "$host")"
	kill -STOP "$(get_last_pid "$host")"
	sleep 2
}

stage_ucx_rank_killed() {
	set_cause process-dead 'One rank gets SIGKILL, and the job aborts'
	expect_host
	retry_count=3
	run_mpi ucx
	kill -KILL "$(get_last_pid "$host")"
	wait_for_programs
}

stage_libfabric_loss() {
	set_cause loss 'The RoCE packets from one port are dropped, and the job hangs'
	expect_port_alone
	run_mpi libfabric
	drop_packets tx "$host" "$rail"
	wait_for_retransmissions
}

stage_libfabric_memlock() {
	set_cause memlock 'One host has a limit of 64 KiB on locked memory, and its rank fails'
	expect_host
	limit_locked_memory "$host" 64
	launch_mpi libfabric
	wait_for_programs
}

stage_healthy_ucx() {
	set_cause healthy 'Open MPI runs over RC with UCX'
	run_mpi ucx
}

stage_healthy_libfabric() {
	set_cause healthy 'Open MPI runs over libfabric'
	run_mpi libfabric
}

stage_healthy_application_hang() {
	set_cause healthy 'One rank sleeps in its own code, and the others wait for it; RDMA works'
	run_mpi ucx
	kill -USR1 "$(get_last_pid "$host")"
	sleep 2
}
