#!/usr/bin/env bats
# shellcheck disable=SC2154 # bats' run sets stderr
load helpers
load ../schema
load ../dumps

# validate_json OBJECT JSON
validate_json() {
	rdmatool schema "$1" >"$BATS_TEST_TMPDIR/schema"
	run --separate-stderr /usr/bin/jsonschema -F $'{error.message}\n' "$BATS_TEST_TMPDIR/schema" <<<"$2"
}

@test "the JSON of every listing fits the schema" {
	local capture built=$BATS_TEST_TMPDIR/built recorded=$ROOT/tests/data/v1/host.capture
	mkcapture >"$built" < <(cat "$ROOT"/tests/data/{adapter,lossless,probe}.txt - <<-END
		fact nldev 29 dump 1=0
		rows FRMR_POOLS 1 FRMR_POOL_KEY{ FRMR_POOL_KEY_NUM_DMA_BLOCKS=1024 } FRMR_POOL_QUEUE_HANDLES=12 FRMR_POOL_IN_USE=3
		fact table mr-counter 0
		rows RES_MR 1 RES_MRN=0 STAT_HWCOUNTERS{ STAT_HWCOUNTER_ENTRY{ STAT_HWCOUNTER_ENTRY_NAME=page_faults STAT_HWCOUNTER_ENTRY_VALUE=3 } }
	END
	)
	listing_script >"$BATS_TEST_TMPDIR/list"
	for capture in "$built" "$recorded"; do
		sh "$BATS_TEST_TMPDIR/list" --from "$capture" | record_listings
	done
	rdmatool -jd --from "$recorded" explain "$ROOT/tests/data/errors.log" | record_rows explain
	rdmatool -jd diff "$ROOT/tests/data/demo.capture" "$recorded" | record_rows diff
	rdmatool -jr diff "$ROOT"/tests/data/incidents/raw-before-after/{before,after}.capture | record_rows diff-raw
	rdmatool -j diff "$ROOT/tests/data/demo.capture" "$recorded" | record_rows diff
	rdmatool -j compare "$ROOT"/tests/data/hosts/*.capture --fields +host-names,devs | record_rows compare
	{ rdmatool -jd --from "$built" probe || (($? == 4)); } | record_rows probe
	rdmatool -j --from "$recorded" gid pick rxe0 | record_rows gid-pick
	rdmatool -j --from "$built" counters --netdev | record_rows all-counters
	rdmatool -j --from "$built" counters --netdev source ethtool | record_rows netdev-counters
	rdmatool -j --from "$recorded" env nccl rxe0 | jq -c '{env: .}' | record_listings
	stuck_qp 17 40 | rdmatool -jd decode qp --fields +context.state | record_rows decode
	validate_printed
	# fabric.bats has the paths, and the tests on a real kernel have the events.
	assert_equal "$(never_printed)" 'fabric-path monitor monitor-all'
}

@test "the schema refuses a wrong type, an unknown name and an unknown key" {
	validate_json qp '[{"lqpn": "17"}]'
	assert_status 1
	rdmatool schema qp | jq '.["$defs"].qp' >"$BATS_TEST_TMPDIR/rows"
	run --separate-stderr /usr/bin/jsonschema -F $'{error.path[0]}\n' "$BATS_TEST_TMPDIR/rows" \
		<<<'[{"lqpn": "17"}, {"state": "READY"}, {"lpqn": 17}, {"link": "rxe0/1"}, {"lqpn": -1}, {"state": "42", "drv_x": 1}]'
	assert_equal "$(sort -u <<<"$stderr" | xargs)" '0 1 2 3 4'
}

@test "the schema of one object stands alone" {
	validate_json mr "$(rdmatool --from "$ROOT/tests/data/demo.capture" -j res show mr)"
	assert_status 0
	run rdmatool schema mr
	assert_json '.["$defs"] | [keys[], .mr.items.properties.mrlen.type]' '["mr","integer"]'
}

@test "env has a schema, in which each variable is a string" {
	validate_json env '{"UCX_NET_DEVICES": "mlx5_0:1", "UCX_IB_GID_INDEX": "3"}'
	assert_status 0
	validate_json env '{"UCX_IB_GID_INDEX": 3}'
	assert_status 1
}

@test "a mistyped object is bad usage" {
	run --separate-stderr rdmatool schema qps
	assert_status 2
	assert_stderr "did you mean 'qp'?"
	run --separate-stderr rdmatool schema qp mr
	assert_status 2
}
