#!/usr/bin/env bats
# -b and -f.
# shellcheck disable=SC2154 # run sets stderr

load helpers
load adapter

# run_batch FORMAT [ARGUMENT]...: runs the file that printf makes.
run_batch() {
	cd "$BATS_TEST_TMPDIR" || return
	# shellcheck disable=SC2059 # the escapes are the point
	printf "$1" >file
	replay -b file "${@:2}"
}

@test "comments and blank lines are skipped, and lines run in order" {
	run_batch '# first\n\n \t\ndev smi0 --fields dev # why\ndev mlx5_0 --fields dev#close\n'
	assert_status 0
	assert_output $'dev smi0 \ndev mlx5_0 '
}

@test "quotes preserve blanks, # and the other quote, and may be empty" {
	run_batch "dev 'a #\"b'\ndev \"it's\"\ndev it's\nlink netdev '' --limit 0 extra\n" -f
	assert_stderr "file:1: there is no device 'a #\"b'"
	assert_stderr "file:2: there is no device 'it's'"
	assert_stderr "file:3: there is no device 'it's'"
	assert_stderr "file:4: "
}

@test "a backslash joins lines, but not from a comment, and stays elsewhere" {
	run_batch 'dev \\\n  sm\\\ni0 --fields dev\n# not joined \\\ndev mlx5\\_0 --fields dev\n'
	assert_status 0
	assert_output $'dev smi0 \ndev mlx5_0 '
}

@test "UTF-16 with a lone surrogate or half a last character still reads" {
	cd "$BATS_TEST_TMPDIR"
	{ printf '\xff\xfe#\0\0\xd8\n\0' && iconv -t UTF-16LE <<<'dev smi0 --fields dev' && printf x; } >wide
	replay -b wide
	assert_status 0
	assert_output 'dev smi0 '
}

@test "CRLF, a byte-order mark, UTF-16 and no final newline read the same" {
	local text
	for text in 'dev \\\r\n"smi0" --fields dev\r\n' '\xef\xbb\xbfdev smi0 --fields dev'; do
		run_batch "$text"
		assert_output 'dev smi0 '
	done
	iconv -f UTF-8 -t UTF-16 <<<'dev smi0 --fields dev' >wide
	replay -b wide
	assert_output 'dev smi0 '
}

@test "a failure names its line and ends the batch" {
	run_batch 'dev smi0 \\\n --fields dev\n# a comment\nlink show \\\n nope\ndev\n'
	assert_refused 1 "rdmatool: file:4: there is no device 'nope'"
	assert_output 'dev smi0 '
}

@test "-f continues after a failure, gives each line its own JSON, and exits with the most severe status" {
	run_batch 'dev smi0 --fields ifindex\nlink show nope\ndev mlx5_0 --fields ifindex\n' -f -j
	assert_status 1
	assert_output $'[{"ifindex":3}]\n[]\n[{"ifindex":0}]'
	run_batch 'bogus\ndev "open\nlink show nope\ndev smi0 --fields dev\n' --f
	assert_status 2
	assert_stderr 'file:2: a " is not closed'
	assert_output 'dev smi0 '
}

@test "incomplete output does not end a batch, and is its status" {
	amend_capture <<<$'fact nldev 5 1=0 3=2\nerror 5'
	run_batch 'link --fields link\ndev smi0 --fields dev\n'
	assert_refused 3 'file:1: mlx5_0/2: '
	assert_equal "${lines[-1]}" 'dev smi0 '
}

@test "a line's options and filters end with it, and the batch's apply to all lines" {
	run_batch 'dev smi0 -j\ndev\n' --format csv --no-header --fields dev
	assert_output $'[{"ifindex":3,"ifname":"smi0"}]\nmlx5_0\nsmi0'
}

@test "- is standard input" {
	replay -b - <<<$'dev smi0 --fields dev\nbogus'
	assert_output 'dev smi0 '
	assert_refused 2 '-:2: '
}

@test "an empty batch succeeds" {
	run_batch ''
	assert_status 0
	assert_output ''
}

@test "a file that is no batch is refused, even with -f" {
	run_batch 'dev\0 smi0\ndev\n' -f
	assert_refused 2 'file:1: this is not a text file'
	run_batch '# all of this would be a comment\rdev\r'
	assert_refused 2 'file:1: a CR stands alone'
	run_batch 'dev \\\n'
	assert_refused 2 'file:1: the file ends after a backslash'
	head -c 3000000 /dev/zero | tr '\0' x >long
	replay -f -b long
	assert_refused 2 'long:1: the command is longer than'
	replay -f -b .
	assert_refused 1 'Is a directory'
	replay -b absent
	assert_refused 1 'cannot open absent: No such file'
}

@test "a nested batch, --from on a line, extra arguments and two uses of stdin are refused" {
	run_batch '\n-b file\n'
	assert_refused 2 'file:2: a batch cannot run another'
	run_batch 'dev --from other\n'
	assert_refused 2 '--from applies to a whole batch'
	run_batch 'dev\n' link
	assert_refused 2 "leave out 'link'"
	run --separate-stderr rdmatool --from - -b - </dev/null
	assert_refused 2 'cannot both read standard input'
}
