#!/usr/bin/env bats
# --netns and --all-netns, where they need no kernel. tests/kernel/netns.bats has the rest.

load helpers

OLD=$BATS_TEST_DIRNAME/../data/v1/host.capture

assert_usage_error() {
	run --separate-stderr rdmatool "${@:2}"
	assert_status 2
	assert_stderr "$1"
}

@test "options that cannot be honoured are refused before anything is read" {
	assert_usage_error 'either --netns or --all-netns' --netns red --all-netns dev
	assert_usage_error 'needs a name or a pid' --netns '' dev
	assert_usage_error 'only in its own network namespace' --all-netns monitor
	assert_usage_error 'only in its own network namespace' --netns red link delete rxe0
	assert_usage_error 'one network namespace' --all-netns env nccl
}

@test "a capture without other namespaces is reported as such, and is not mistaken for one with them" {
	run --separate-stderr rdmatool --from "$OLD" --all-netns -j dev
	assert_status 0
	assert_stderr 'the capture has one network namespace'
	assert_json '.' "$(rdmatool --from "$OLD" -j dev | jq -c .)"
	run --separate-stderr rdmatool --from "$OLD" --netns red dev
	assert_status 1
	assert_stderr 'the capture has no other network namespaces'
}
