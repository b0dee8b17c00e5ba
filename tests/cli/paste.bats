#!/usr/bin/env bats
# What 'decode' makes of the forms in which people pass on a dump.
# shellcheck disable=SC2154,SC2016 # bats' run sets stderr; prompts hold dollars
load helpers
load ../dumps

setup_file() {
	# Runs of zeros for '*', and characters that resemble hex or a column's frame.
	HEX=$(print_zeros 48)$(printf '%s' 'ab cd |12 34| >.. dead beef' | xxd -p -c 99)0004fffe$(print_zeros 69)31323334
	export HEX
	to_binary <<<"$HEX" >"$BATS_FILE_TMPDIR/dump"
}

setup() {
	cd "$BATS_FILE_TMPDIR" || return
}

print_decimal_bytes() { od -An -v -tu1 dump | xargs | tr ' ' ,; }
rdma_json() { printf '[{"ifindex":4,"ifname":"hns_0","data":[%s]}\n]\n' "$(print_decimal_bytes)"; }
decode_dump() { rdmatool decode qp dump "$@" 2>/dev/null; }

# assert_parses [COPIES] <PASTE
assert_parses() {
	run --separate-stderr rdmatool -j decode qp --fields hex
	assert_status 0
	assert_json '[.[].hex] | join(" ")' "$(yes "$HEX" | head -n "${1:-1}" | xargs)"
}

# assert_parse_error REASON <PASTE
assert_parse_error() {
	run --separate-stderr rdmatool decode qp
	assert_status 1
	assert_output ''
	assert_stderr "$1"
}

each_form() {
	local form
	for form in rdma_json 'rdma_json | jq .' decode_dump 'decode_dump -jp' 'xxd dump' 'hexdump -C dump' 'xxd -p dump' \
		'od -An -v -tx1 dump'; do
		echo "$form"
		eval "$form" | "$@" | assert_parses
	done
}

@test "binary is read from a file, from - and from standard input" {
	assert_parses <dump
	assert_equal "$(decode_dump --fields hex)" "hex $HEX "
	assert_equal "$(rdmatool decode qp - --fields hex <dump 2>/dev/null)" "hex $HEX "
}

@test "JSON is read as a list, by lines, or as just the bytes" {
	each_form cat
	rdma_json | jq -c '.[]' | assert_parses
	rdma_json | jq '.[].data' | assert_parses
	rdma_json | jq -c 'map(.data)' | assert_parses
	rdma_json | jq . | sed '1,4d' | assert_parses
	rdma_json | head -n 1 | assert_parses
}

@test "our own output is read in each of its forms" {
	decode_dump -o | assert_parses
	decode_dump -j | assert_parses
	decode_dump --fields hex | assert_parses
	decode_dump --fields length,data | assert_parses
	decode_dump -j --fields hex | assert_parses
	decode_dump --format jsonl | assert_parses
}

@test "xxd, hexdump -C and od are read with their common options" {
	for options in -a -u -g1 -g4 '-c 8' '-c 32' -i '-p -c 999'; do
		# shellcheck disable=SC2086 # several words
		xxd $options dump | assert_parses
	done
	hexdump -Cv dump | assert_parses
	od -tx1 dump | assert_parses
	od -Ax -tx1z dump | assert_parses
}

@test "plain hex is read in either case, with or without 0x" {
	assert_parses <<<"${HEX^^}"
	fold -w 2 <<<"$HEX" | assert_parses
	fold -w 2 <<<"$HEX" | paste -s -d : | assert_parses
	fold -w 2 <<<"$HEX" | sed 's/^/0x/' | xargs -n 12 | assert_parses
	fold -w 2 <<<"${HEX^^}" | sed 's/^0//; s/.*/0X&,/' | xargs -n 12 | assert_parses
	fold -w 2 <<<"$HEX" | sed 's/^/\\x/' | tr -d '\n' | assert_parses
	fold -w 8 <<<"$HEX" | xargs -n 4 | assert_parses
	assert_parses <<<"0x$HEX"
}

@test "CRLF, a byte-order mark, UTF-16 and blank lines change nothing" {
	each_form sed 's/$/\r/'
	each_form sed '1s/^/\xef\xbb\xbf/'
	each_form sed G
	each_form iconv -t UTF-16
	each_form iconv -t UTF-16LE
	each_form tr '\n' '\r'
}

@test "prompts, prose, fences, quoting and colours change nothing" {
	each_form sed -e '1i Hello, here it is...\nFri Dec 25 06:52:38 UTC 2026\n```\n[root@a1 ~]# rdma -jr res show qp lqpn 17' \
		-e '$a [root@a1 ~]# \n```\nadd\nThanks, caf\xe9 12'
	each_form sed 's/^/> > /'
	each_form sed 's/.*/\x1b[1;32m&\x1b[0m/'
	each_form sed 's/ /\xc2\xa0/g'
	rdma_json | sed '1s/^/$ rdma -jr res show qp /' | assert_parses
	hexdump -C dump | tr -s ' ' | assert_parses
}

@test "a remark beside a line with an offset changes nothing" {
	xxd dump | sed '2s/$/ <-- here/' | assert_parses
	hexdump -C dump | sed '1s/$/ looks odd/' | assert_parses
	decode_dump | sed '3s/$/ # here/' | assert_parses
}

@test "several dumps in one paste are all read" {
	{ rdma_json && xxd dump && hexdump -C dump && decode_dump && echo and && xxd -p dump && echo '$ again' && xxd -p dump; } | assert_parses 6
	rdma_json | jq '. + . + .' | assert_parses 3
}

@test "what names the object is preserved, even a process with a field's name" {
	heading='link my dev/2 lqpn 17 rqpn 40 type RC state RTS pid 9 comm a length 1 lqpn length 520 driver mlx5 '
	run --separate-stderr rdmatool -j decode qp < <(echo "$heading" && stuck_qp 17 40 | to_binary | xxd)
	assert_json '.[0] | [.ifname, .port, .lqpn, .comm, .context.state]' '["my dev",2,17,"a length 1 lqpn",3]'
	assert_equal "$(rdmatool decode qp <<<"$output" | head -n 1)" "${heading}fw 28.39.1002 "
}

@test "our text with -d decodes again to the same" {
	text=$(mlx5_dump mr 9 192:64=4096 | rdmatool -d decode mr)
	assert_equal "$(rdmatool -d decode mr <<<"$text"$'\n'"$text" 2>&1)" "$text"$'\n'"$text"
	text=$(build_context little 576 576:24=77 | rdmatool -d decode qp --driver hns)
	assert_equal "$(rdmatool -d decode qp <<<"$text"$'\n'"$text" 2>&1)" "$text"$'\n'"$text"
}

@test "a paste is checked against its own heading" {
	run --separate-stderr rdmatool decode qp <<<"lqpn 17 rqpn 41 hex $(stuck_qp 17 40)"
	assert_stderr 'remote_qpn is 40, but rqpn is 41'
	decode_dump | head -n 10 | assert_parse_error 'has 144 bytes, but its heading says 152'
	assert_parse_error "holds dumps of CQs, not of QPs; use 'rdmatool decode cq'" <<<"dev x cqn 1 hex $HEX"
}

@test "an object of another kind or with an empty dump is named, and the others print" {
	run --separate-stderr rdmatool -j decode qp <<<'[{"mrn":3,"data":[1]},{"lqpn":4,"data":[]},{"lqpn":5,"data":[1]}]'
	assert_status 3
	assert_json 'map(.lqpn)' '[5]'
	assert_stderr 'MR 3 is left out'
	assert_stderr 'QP 4: the dump is empty'
}

@test "rdma's decimal text is refused, with what to run instead" {
	assert_parse_error 'runs decimal numbers together' <<<'link rxe0/1 12334>'
	echo "dev hns_0 $(print_decimal_bytes | tr -d ,)>" | fold -w 80 | assert_parse_error "run 'rdmatool -r res show"
}

@test "a dump cut with an ellipsis is refused, wherever the cut is" {
	for mark in ... … '[...]' '<snip>'; do
		xxd dump | sed "3,5c $mark" | assert_parse_error "line 3: the dump was cut short with '...'"
		xxd -p dump | sed "\$c $mark" | assert_parse_error 'cut short'
		xxd -p dump | sed "1c $mark" | assert_parse_error 'cut short'
		rdma_json | jq . | sed "9,20c $mark" | assert_parse_error "line 9: the dump was cut short with '...'"
	done
	rdma_json | sed 's/0,0,0\(,0\)*/0,.../' | assert_parse_error "cut short with '...'"
	assert_parse_error "cut short with '...'" <<<'00 04 ff fe ... 00 00'
	assert_parse_error "cut short with '...'" <<<'0000: 00 04 ff ...'
	assert_parse_error "cut short with '...'" <<<"${HEX:0:20}..."
}

@test "missing, repeated and damaged lines are refused by number" {
	xxd dump | sed 3d | assert_parse_error 'line 3: the offset is 00000030, but 0x20 bytes come before it'
	xxd dump | sed 1d | assert_parse_error 'line 1: the offset is 00000010'
	xxd dump | sed 2p | assert_parse_error 'line 3: the offset'
	hexdump -C dump | head -n 2 | assert_parse_error "no offset follows the '*'"
	od -An -tx1 dump | assert_parse_error "how many lines the '*' stands for"
	od -An -v -tx1 dump | sed '2s/00/0O/' | assert_parse_error "line 2: '0O' is not hex"
	xxd dump | sed '$s/ 0000/ 00O0/' | assert_parse_error "'00O0' is not hex"
	assert_parse_error 'odd number of hex digits' <<<"${HEX}0"
	rdma_json | head -c 200 | assert_parse_error 'cut short'
}

@test "words and decimal numbers are never mistaken for bytes" {
	hexdump dump | assert_parse_error "words in some host's byte order"
	od dump | assert_parse_error "words in some host's byte order"
	xxd -e dump | assert_parse_error 'little-endian words'
	print_decimal_bytes | assert_parse_error 'if the bytes are decimal'
	assert_parse_error 'groups of hex digits differ in length' <<<"17,$HEX"
	for item in 256 -1 1.5 '"7"' null; do
		assert_parse_error 'item 2 of the array' <<<"{\"data\":[1,$item]}"
	done
	run --separate-stderr rdmatool decode qp <<<'0x00000002 0x00000000'
	assert_stderr 'wrong if they are little-endian words'
}

@test "bits and decimal offsets are refused as what they are" {
	xxd -b dump | assert_parse_error "line 1: these are bits, as from 'xxd -b'"
	printf abcd | xxd -b | assert_parse_error 'these are bits'
	xxd -d dump | assert_parse_error 'line 2: the offsets seem to be decimal'
	xxd -a -d dump | assert_parse_error 'the offsets seem to be decimal'
	od -Ad -tx1 dump | assert_parse_error 'the offsets seem to be decimal'
}

@test "groups as wide as a word get a warning, unless something proves their order" {
	local width
	for width in 2 4 8; do
		run --separate-stderr rdmatool decode qp < <(od -An -v -tx$width dump)
		assert_stderr 'wrong if they are little-endian words'
	done
	run --separate-stderr rdmatool decode qp < <(xxd -g4 dump)
	refute_contains "$stderr" little-endian
	run --separate-stderr rdmatool decode qp < <(stuck_qp 17 40 | sed 's/.\{8\}/0x& /g')
	assert_contains "$output" 'remote_qpn 40'
	assert_equal "$stderr" ''
}

@test "a heading from --interval still names its object and its driver" {
	run --separate-stderr rdmatool -j decode qp < <(decode_dump |
		sed '1s|.*|time 2026-01-02T03:04:05.678Z link hns_0/1 lqpn 9 driver hns |')
	assert_json '.[] | [.lqpn, .driver]' '[9,"hns"]'
}

@test "a file without bytes is reported as such" {
	assert_parse_error 'is empty' </dev/null
	assert_parse_error 'holds no dump' <<<'It hangs.'
	assert_parse_error 'lists objects but not their bytes' <<<'[{"ifindex":0,"ifname":"rxe0","lqpn":17}]'
	stuck_qp 17 40 | rdmatool decode qp | assert_parse_error 'lists objects but not their bytes'
	run --separate-stderr rdmatool decode qp absent
	assert_status 1
	assert_stderr 'cannot read absent: No such file'
}

@test "the size limits are stated" {
	assert_parse_error 'limit of 16 MiB' </dev/zero
	head -c 65536 /dev/zero | assert_parse_error 'limit of 65535 bytes'
	for _ in {1..300}; do printf '0000: 00\n*\nffff\n'; done | assert_parse_error 'add up to more than the limit of 16 MiB'
	printf '0000: 00\n*\nffffffff: 00\n' | assert_parse_error 'limit of 65535 bytes'
}

@test "an error CQE is left to explain, whatever driver is named" {
	local heading driver
	for heading in 'mlx5: gpu1: got completion with error:' '[ 12.5] mlx5_0:dump_cqe:262:(pid 0): dump error cqe'; do
		for driver in '' --driver=hns; do
			run --separate-stderr rdmatool decode cq $driver <<-END
				$heading
				00000000 00000000 00000000 00000000
				00000000 00000000 00000000 00000000
				00000000 00000000 00000000 00000000
				00000000 00008813 080361b3 1ea142d3
			END
			assert_status 1
			assert_output ''
			assert_stderr "line 1: this starts an error CQE, which is no context; 'rdmatool explain' reads those"
		done
	done
}

@test "the segments that mstflint's resourcedump prints are one dump" {
	local part
	assert_parses < <(
		echo 'Found 3 segments:'
		for part in "${HEX:0:32}" "${HEX:32:40}" "${HEX:72}"; do
			printf -- '-------------------------------------------\nSegment Type: 0xfffe\nSegment Size: %d Bytes\nSegment Data:\n' $((${#part} / 2))
			fold -w 8 <<<"${part^^}" | sed 's/^/0x/' | xargs -n 4
		done
		echo -------------------------------------------
	)
}
