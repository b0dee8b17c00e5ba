# For the tests that call rdmatool through a link named rdma.

TABLES=$ROOT/tests/kernel/compat
GUEST_TABLES=/tmp/link/compat
THEIRS=/usr/bin/rdma
OURS=/tmp/link/rdma
export TABLES GUEST_TABLES THEIRS OURS

# In the guest's memory, since the host's directories are slow to run and read from.
make_link() {
	guest /boot/sh -c "mkdir -p /tmp/link && ln -sf /usr/local/bin/rdmatool $OURS && cp -r '$TABLES' /tmp/link" </dev/null
}

# allow_differences TABLE: edits the rows in the files 'ours' and 'theirs' by that table, and prints
# the names of the differences that did not occur.
allow_differences() {
	local name whose commands edit
	while IFS=$'\t' read -r name whose commands edit; do
		awk -F '\t' -v commands="$commands" '{ print ($1 ~ commands ? "+" : "-") $0 }' "$whose" |
			sed -E -e "/^\+/{$edit" -e '}' -e 's/^.//' >edited
		! cmp -s edited "$whose" || echo "$name"
		mv edited "$whose"
	done < <(grep '^[a-z]' "$TABLES/$1")
}

# Compares the files 'ours' and 'theirs'. A later kernel or iproute2 than the tables of differences
# describe may have new fields, so there a mismatch is printed and the test is skipped.
assert_same_rows() {
	local version
	diff -U 0 <(LC_ALL=C sort theirs) <(LC_ALL=C sort ours) >mismatch && return
	version=$(get_rdma_version rdma-latest)
	if kernel_at_least 7.4 || { [[ $BATS_TEST_DESCRIPTION == *latest* ]] && version_at_least "$version" 7.4; }; then
		head -n 40 mismatch | sed 's/^/# /' >&3
		skip "the rows differ on Linux $KERNEL with iproute2 $version, and the tables describe 7.3"
	fi
	fail "$(head -n 400 mismatch)"
}

# run_as_rdma [-u USER] ARGUMENT...
run_as_rdma() {
	local user=root
	[[ $1 != -u ]] || { user=$2 && shift 2; }
	run --separate-stderr guest -u "$user" "$OURS" "$@" </dev/null
}

# run_script TEXT: runs a shell script in which rdma is the link.
run_script() {
	run --separate-stderr guest /boot/sh -c "PATH=${OURS%/*}:\$PATH; $1" </dev/null
}

# assert_fails STATUS MESSAGE ARGUMENT...
assert_fails() {
	run_as_rdma "${@:3}"
	assert_status "$1"
	assert_stderr "$2"
}
