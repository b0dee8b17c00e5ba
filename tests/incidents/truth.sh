# shellcheck shell=dash disable=SC2154 # 'guest' sets $host, $peer, $rail and $seed
# The true cause of a scenario: a kind, a sentence, and each suspect that names it correctly.

kind='' description='' suspects=''

# set_cause KIND DESCRIPTION
set_cause() {
	kind=$1 description=$2
}

# add_suspect MEMBERS: a row names the cause if it has all these JSON members. null means absent.
add_suspect() {
	suspects="${suspects:+$suspects, }{$1}"
}

# format_port HOST RAIL [PREFIX]
format_port() {
	echo "\"${3-}host\": \"gpu$1\", \"${3-}link\": \"rxe$2/1\""
}

# For a setting or the state of the faulty port. The row may also name a peer that it affects.
expect_port() {
	add_suspect "$(format_port "$host" "$rail")"
}

# For loss at the faulty port, where the job uses enough paths to tell it from its peers.
expect_port_alone() {
	add_suspect "$(format_port "$host" "$rail"), \"peer-host\": null"
}

expect_host() {
	add_suspect "\"host\": \"gpu$host\""
}

# expect_process PID: on the faulty host.
expect_process() {
	add_suspect "\"host\": \"gpu$host\", \"process\": $1"
}

# expect_path SENDER RAIL RECEIVER RAIL
expect_path() {
	add_suspect "$(format_port "$1" "$2"), $(format_port "$3" "$4" peer-)"
}

# expect_pair HOST RAIL HOST RAIL: for a cause that has no direction.
expect_pair() {
	expect_path "$1" "$2" "$3" "$4"
	expect_path "$3" "$4" "$1" "$2"
}

write_truth() {
	[ "$kind" = healthy ] || [ "$suspects" ] || fail "the scenario of kind '$kind' has no suspect"
	echo "{\"kind\": \"$kind\", \"description\": \"$description\", \"seed\": $seed, \"suspects\": [$suspects]}"
}
