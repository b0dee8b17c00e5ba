#!/usr/bin/env bats
# shellcheck disable=SC2016 # a name that contains shell syntax
load helpers

list_completions() {
	guest -u nobody rdmatool __complete -- "$@" | tail -n +2 | cut -f 1 | paste -sd ' '
}

@test "an unprivileged user is offered the devices and ports that the host has now" {
	reset_guest
	assert_equal "$(list_completions link show rx)" 'rxe0 rxe1 rxe0/1 rxe1/1'
	guest rdma dev set rxe1 name 'rx$(id),*'
	assert_equal "$(list_completions link delete rx)" 'rxe0 rx$(id),*'
	assert_equal "$(list_completions res show qp dev rx)" 'rxe0 rx$(id)\,\*'
}
