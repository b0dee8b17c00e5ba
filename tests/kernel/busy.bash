# Gives the guest something for every listing to show. Load it after helpers.

# shellcheck source=../dumps.bash
source "${BASH_SOURCE[0]%/*}/../dumps.bash"

# The raw dumps are built, and have the form of mlx5's.
make_guest_busy() {
	reset_guest
	load_testhca
	guest /boot/sh -ec 'rdma statistic qp set link rxe0/1 auto type on
		rdma statistic set link testib0/1 optional-counters cc_rx_ce_pkts' </dev/null
	start_rping four 192.0.2.1 7471
	start_workload trainer comm name=trainer qp state=rts count=2 qp state=err qp type=ud state=rts \
		srq count=2 mr count=2 size=1048576
	pause_rping four
	stuck_qp 17 18 | to_binary | set_raw_dump qp
	mlx5_dump cq 9 | to_binary | set_raw_dump cq
	mlx5_dump mr 9 | to_binary | set_raw_dump mr
	print_zeros 64 | to_binary | set_raw_dump srq
}
