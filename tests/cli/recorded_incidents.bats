#!/usr/bin/env bats
# diagnose on the incidents that tests/incidents/stage has recorded, and the scoring itself.
load helpers

@test "diagnose names the true cause of each recorded incident but one, and no cause of a healthy run" {
	local directory=$ROOT/tests/incidents/recorded truths
	truths=("$directory"/*.json)
	run --separate-stderr "$ROOT/tests/incidents/score" "$directory"
	assert_status 0
	assert_equal "${#lines[@]}" "${#truths[@]}"
	assert_equal "$(grep -F '[false-' <<<"$output")" ''
	# The packet counters of this job do not single out a port, so its result is inconclusive.
	assert_equal "$(grep '^WRONG' <<<"$output")" 'WRONG ucx-ud-loss: exit 3, datagrams-unconfirmed'
}

# assert_score KIND STATUS ROWS EXPECTED: the true suspect is gpu2 rxe0/1 alone. EXPECTED lists the results that are true.
assert_score() {
	run jq -r --arg name test --argjson status "$2" --argjson rows "$3" --slurpfile kinds "$ROOT/tests/incidents/kinds.json" \
		-f "$ROOT/tests/incidents/score.jq" <<<"{\"kind\": \"$1\", \"suspects\": [{\"host\": \"gpu2\", \"link\": \"rxe0/1\", \"peer-host\": null}]}"
	assert_status 0
	assert_json 'del(.healthy) | with_entries(select(.value == true)) | keys | join(" ")' "$4"
}

@test "the score requires the kind, the suspect and the first row" {
	local proved='"confidence": "proved", "ifname": "rxe0", "port": 1'
	local port="{$proved, \"code\": \"port-unreachable\", \"host\": \"gpu2\"}"
	assert_score loss 4 "[$port]" correct
	assert_score mtu 4 "[$port]" false-proof
	assert_score loss 4 "[${port/gpu2/gpu3}]" false-proof
	assert_score loss 4 "[${port/rxe0/rxe1}]" false-proof
	assert_score loss 4 "[$port, ${port/gpu2/gpu3}]" 'correct false-proof'
	assert_score loss 4 "[{\"confidence\": \"likely\", \"code\": \"link-down\"}, $port]" ''
	assert_score loss 4 "[{$proved, \"code\": \"path-unreachable\", \"host\": \"gpu1\", \"peer-host\": \"gpu2\", \"peer-link\": \"rxe0/1\"}]" ''
	assert_score loss 0 '[{"code": "rdma-working"}]' false-all-clear
	assert_score healthy 0 '[{"code": "rdma-working"}]' correct
	assert_score healthy 4 "[$port]" 'false-alarm false-proof'
}
