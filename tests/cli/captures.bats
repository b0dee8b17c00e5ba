#!/usr/bin/env bats
# Reading captures that have travelled, or are not what they should be.

load helpers
load adapter

# alter_capture COMMAND...: later replays see the built adapter as this filter leaves it.
alter_capture() {
	CAPTURE=$BATS_TEST_TMPDIR/altered
	"$@" <"$ADAPTER" >"$CAPTURE"
}

assert_same_replay() {
	replay -dd res show qp
	assert_status 0
	assert_output "$(rdmatool --from "$ADAPTER" -dd res show qp)"
	assert_equal "$(rdmatool --from - -dd res show qp < <(cat "$CAPTURE"))" "$output"
}

is_refused() {
	replay -j res show qp
	assert_refused 1 "$1"
	assert_output ''
}

@test "CRLF, a byte-order mark, blank lines and no final newline change nothing" {
	alter_capture sed 's/$/\r/'
	assert_same_replay
	alter_capture sed '1s/^/\xef\xbb\xbf/'
	assert_same_replay
	alter_capture sed -e '1s/^/\n\n/' -e 's/$/ \n \t\r/'
	assert_same_replay
	alter_capture head -c -1
	assert_same_replay
}

@test "a capture that PowerShell saved as UTF-16 reads the same" {
	alter_capture iconv -t UTF-16
	assert_same_replay
	alter_capture sh -c 'sed -e "s/\$/\r/" -e "1s/^/\xef\xbb\xbf/" | iconv -f UTF-8 -t UTF-16BE'
	assert_same_replay
}

@test "a capture that another JSON tool rewrote reads the same" {
	alter_capture sh -c 'jq -cS ". + {later: [1]}" | sed -e "s,/,\\\\/,g" -e "s/\":/\": /g"'
	assert_same_replay
}

@test "a capture below a banner, above trailing text or in a Markdown fence reads the same" {
	alter_capture sed -e '1i Welcome to node7\n\n * "rdmatool-capture" {is} allowed' -e '$a Connection to node7 closed.' -e 's/$/\r/'
	assert_same_replay
	alter_capture sed -e '1i Here it is:\n```json' -e '$a ```\nThanks'
	assert_same_replay
	alter_capture sed 's/^/    /'
	assert_same_replay
}

@test "a capture that jq indented reads the same, and damage in it is named by its own line" {
	local line
	alter_capture jq .
	assert_same_replay
	alter_capture sh -c 'echo banner; jq --tab ". + {later: {a: [1]}}"'
	assert_same_replay
	line=$(jq . "$ADAPTER" | grep -n -m 1 '^  "data"' | cut -d: -f1)
	alter_capture sh -c "jq . | sed '${line}s/: \"./: \"!/'"
	is_refused ":$((line - 1)): damaged capture: its data is not base64"
	alter_capture sh -c 'jq . | head -n -1'
	is_refused truncated
}

@test "two captures in one file are refused at the line where the second begins" {
	local last
	last=$(wc -l <"$ADAPTER")
	alter_capture cat - "$ADAPTER"
	is_refused ":$((last + 1)): a second capture begins here"
	alter_capture sh -c 'head -c -1; cat "$0"' "$ADAPTER"
	is_refused ":$last: a second capture begins here"
	alter_capture sh -c 'head -n 3; cat "$0"' "$ADAPTER"
	is_refused ':4: a second capture begins here'
}

@test "text on the first or last line of a capture is named, and endless text around a capture is refused" {
	alter_capture sed '1s/^/Password: /'
	is_refused ":1: damaged capture: other text stands before the header, on its line: 'Password: {"
	alter_capture sed '$s/$/Connection closed/'
	is_refused "}Connection closed'"
	CAPTURE=- is_refused 'first 1000 lines' < <(yes)
	CAPTURE=- is_refused 'more after the end record' < <(cat "$ADAPTER" && yes)
}

@test "a header's time may be in any zone" {
	alter_capture sed '1s/T00:00:00.000Z/ 05:30:00+05:30/'
	assert_same_replay
}

@test "a capture that is truncated anywhere is refused before any output" {
	local size
	for size in 10 150 1000 $(($(wc -c <"$ADAPTER") - 3)); do
		alter_capture head -c "$size"
		is_refused 'truncated'
	done
	alter_capture head -n -1
	is_refused 'truncated'
}

@test "a capture with a line lost, wrapped or added is refused" {
	alter_capture sed 3d
	is_refused 'its end record counts'
	alter_capture fold -w 200
	is_refused 'not one whole JSON object'
	alter_capture sed '$p'
	is_refused 'more after the end record'
	alter_capture sed '3i Broadcast message from root'
	is_refused ":3: damaged capture: it is not one whole JSON object: 'Broadcast message from root'"
	alter_capture tr '\n' '\r'
	is_refused 'CR alone'
	alter_capture sed '2s/}/,"text":null}/'
	is_refused 'must be a string'
	alter_capture sed '2s/"fact"/"fiction"/'
	is_refused ':2: damaged capture'
}

@test "damaged data is named by its line" {
	alter_capture sed '3s/"data":"./"data":"!/'
	is_refused ':3: damaged capture: its data is not base64'
}

@test "a file that is not a capture is reported as such" {
	alter_capture true
	is_refused 'this is empty'
	alter_capture echo 'link rxe0/1 state ACTIVE'
	is_refused 'not a capture'
	alter_capture echo '[{"ifindex":0}]'
	is_refused 'not a capture'
	CAPTURE=/nonexistent is_refused 'cannot open the capture /nonexistent: No such file'
}

@test "a newer format and another byte order are distinguished" {
	alter_capture sed '1s/"rdmatool-capture":1/"rdmatool-capture":3/'
	is_refused 'use a newer rdmatool'
	alter_capture sed -E '1{s/"little"/"BIG"/; s/"big"/"little"/; s/BIG/big/}'
	is_refused 'byte order'
}

@test "endless lines and deep nesting are refused at the stated limits" {
	CAPTURE=/dev/stdin is_refused 'longer than 1 MiB' < <(tr '\0' x </dev/zero)
	alter_capture sed '2s/}$/,"x":[[[[[[[[[[1]]]]]]]]]]}/'
	is_refused 'nests more than 8 deep'
}

@test "what was not captured is reported as that, never read from this machine" {
	amend_capture 'table\smr' 'file\s/proc/100' </dev/null
	replay res show mr dev mlx5_0
	assert_refused 1 "'table mr 0' was not captured"
	replay -j res show ctx
	assert_refused 0 'was not captured'
	assert_json '.[0] | has("comm")' false
}

@test "what was missing when the capture was made is missing on replay" {
	amend_capture <<<$'fact table ctx 0\nrows RES_CTX 1 RES_CTXN=4\nmissing mlx5_0: context 5 could not be read'
	replay res show ctx
	assert_refused 3 'mlx5_0: context 5 could not be read'
	assert_output 'dev mlx5_0 ctxn 4 '
}

@test "a failed capture leaves an existing file untouched, and nothing beside it" {
	[[ ! -e /sys/class/infiniband ]] || skip 'this kernel has RDMA'
	mkdir "$BATS_TEST_TMPDIR/out"
	cd "$BATS_TEST_TMPDIR/out"
	echo old >file
	run --separate-stderr rdmatool capture --force file
	assert_refused 1 'no RDMA support'
	assert_equal "$(ls -A && cat file)" $'file\nold'
}

@test "a capture is not written over a device or into a missing directory" {
	run --separate-stderr rdmatool capture /dev/null
	assert_refused 1 'not a regular file'
	run --separate-stderr rdmatool capture /nonexistent/file
	assert_refused 1 'cannot write /nonexistent/file: No such file or directory'
}
