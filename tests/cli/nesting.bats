#!/usr/bin/env bats
# Listings inside the visitors of others. tests/kernel/nesting.bats has those that need a live host.

load helpers
load adapter

@test "every listing gives the same inside every other, and leaves the outer one as it was" {
	local file outer=$BATS_TEST_TMPDIR/outer
	amend_capture <<-END
		$(cat "$ROOT"/tests/data/{lossless,probe}.txt)
		fact nldev 29 dump 1=0
		rows FRMR_POOLS 1 FRMR_POOL_KEY{ FRMR_POOL_KEY_NUM_DMA_BLOCKS=1024 } FRMR_POOL_IN_USE=3
		fact nldev 19 1=0 3=1 21=17
		msg RES_RAW=0haa
	END
	for file in "$CAPTURE" "$ROOT"/tests/data/{fake-mlx5,v1/host}.capture; do
		nest pairs "$ROOT/tests/data/demo.capture" "$file" >>"$outer"
	done
	# Only these were never the outer listing. The library cannot give decode its input, and
	# compare needs several hosts.
	assert_equal "$(rdmatool fields --fields object --format csv --no-header | uniq | grep -vxFf "$outer" | xargs)" \
		'compare monitor monitor-all diff-raw decode explain fabric-path'
}
