#!/usr/bin/env bats
# Runs the rdmatool command lines of the README, docs/ and the man pages' EXAMPLES in the guest.
# After a "$ " prompt, the lines that follow are the expected output, up to a "...".
# shellcheck disable=SC2154 # bats' run sets stderr
load helpers
load busy

# The examples that do not simply succeed here. The first glob that matches counts.
# GLOB | a status, "endless", "skip", or "differs" for other output than is shown | why
EXCEPTIONS='
rdmatool fabric* | skip | It needs a fabric; drivers/fabric.bats gives it one.
rdmatool capture --fabric* | skip | The same.
rdmatool top* | skip | It needs a terminal; top.bats gives it one.
* --samples * | 0 | It ends by itself.
* --interval * | endless | It lists until it is stopped.
rdmatool *monitor* | endless | It waits for events.
rdmatool-exporter* | endless | It serves until it is stopped.
*--decode res show qp link mlx5_0/1 lqpn 17 | differs | It shows a built mlx5 adapter, as in cli/raw.bats.
rdmatool diagnose | skip | Its result depends on what earlier tests left in the log of the kernel.
*rdmatool diagnose * | 4 | Its input shows a fault.
rdmatool probe | 3 | The two devices are not connected.
rdmatool dev limits --fields * | 3 | The test adapter has no verbs.
'

setup_file() {
	make_guest_busy
	export SCRATCH=$BATS_FILE_TMPDIR/scratch
	mkdir -p "$SCRATCH/build"
	ln -s "$ROOT/tests" "$SCRATCH/tests"
	ln -s "$SHARED/.bin/rdmatool" "$SCRATCH/build/rdmatool"
	build_context little 512 0:32=2 >"$SCRATCH/ticket.txt"
	guest rdmatool capture --raw --query - >"$SCRATCH/host.capture"
	cp "$SCRATCH"/{host,after}.capture
	cp "$SCRATCH"/{host,raw-before}.capture
	cp "$SCRATCH"/{host,raw-after}.capture
	cp "$ROOT/tests/data/errors.log" "$SCRATCH/job.log"
	mkdir "$SCRATCH/caps"
	cp "$SCRATCH"/{host,after}.capture "$SCRATCH/caps"
}

# list_examples FILE: for each, the command line, a tab, and what it shows with \n for line breaks.
list_examples() {
	awk -v man="${1##*.md}" '
	function flush() { if (command) print command "\t" shown; command = shown = prompted = "" }
	(man && /^\.Sh/) { section = $2 }
	(man && section != "EXAMPLES") { next }
	/^(```|\.Bd|\.Ed)/ { block = man ? /Bd/ : !block; flush(); next }
	{ line = $0 }
	!block && !(man ? sub(/^\.Dl /, "", line) : sub(/^    /, "", line)) { flush(); next }
	man { gsub(/\\&/, "", line); gsub(/\\e/, "\\", line) }
	sub(/\\$/, "", command) { command = command line; next }
	line ~ /^(\$ )?(sudo )?([A-Z_]+=[^ ]* |[A-Z_]+=\$\()?(build\/)?rdmatool(-exporter)?( |$)/ {
		flush()
		prompted = sub(/^\$ /, "", line)
		sub(/^sudo /, "", line)
		sub(/ +# .*/, "", line)
		command = line
		next
	}
	line ~ /^(\$ | *\.\.\.$)/ { flush() }
	prompted { shown = shown line "\\n" }
	END { flush() }' "$1"
}

# The examples speak of other hosts. This gives them the names and numbers of ours.
substitute_guest_names() {
	local qp='' pid=''
	[[ ! -e $JOB_FILES/trainer.pid ]] || pid=$(job_pid trainer) qp=$(workload_ids trainer qp | head -n 1)
	sed -E "s/mlx5_[01]/rxe0/g; s/mlx5_[2-9]/rxe1/g; s/(pid|netns) [0-9]{3,}/\1 $pid/
		s/local_ack_timeout_err/retry_exceeded_err/; s/--interval [0-9]+/--interval 0.2/
		s/lqpn [0-9]{3,}/lqpn $qp/; s/--listen 192\.0\.2\.7/--listen 127.0.0.1/; s|/var/lib/[a-z/-]*/||" <<<"$1"
}

# Changes come last, so that the guest has to be made busy only once.
is_change() {
	[[ $1 =~ link\ (add|delete)|system\ set|dev\ set.*netns|stat\ qp\ (set|bind) ]]
}

# The preconditions of a change.
prepare_for() {
	case $1 in
	*'link add'*) reset_guest; guest rdma link delete rxe0 ;;
	*'link delete'* | *'system set'*) reset_guest ;;
	*'dev set'*netns*)
		reset_guest
		guest rdma system set netns exclusive
		load_testhca graft=0
		guest /boot/sh -ec 'rdma link delete rxe1; rdma dev set testib0 name rxe1'
		start_job trainer unshare -n /boot/sh -c 'echo ready; exec /boot/sleep 600'
		await_job trainer ready
		;;
	*'stat qp set'* | *'stat qp bind'*) reset_guest; load_testhca; start_workload trainer qp ;;
	esac
}

get_expectation() {
	local glob expected
	while IFS='|' read -r glob expected _; do
		# shellcheck disable=SC2053 # a glob
		[[ $glob && $1 == ${glob% } ]] && echo "${expected// /}" && return
	done <<<"$EXCEPTIONS"
	echo 0
}

# run_examples changes|others FILE...
run_examples() {
	local file example shown kind expected limit count=0 failures=()
	for file in "${@:2}"; do
		while IFS=$'\t' read -r -u 9 example shown; do
			kind=others
			! is_change "$example" || kind=changes
			[[ $kind == "$1" ]] || continue
			expected=$(get_expectation "$example") limit=100
			[[ $expected != skip ]] || continue
			[[ $expected != endless ]] || limit=1 expected=124
			[[ $expected != differs ]] || shown='' expected=0
			prepare_for "$example" </dev/null
			run guest timeout "$limit" /boot/sh -c "exec 2>&1; cd '$SCRATCH' && $(substitute_guest_names "$example")" </dev/null
			shown=${shown//\\n/$'\n'} output=$(sed -E 's/ +$//' <<<"$output")
			[[ $status == "$expected" && $output$'\n' == "$shown"* ]] ||
				failures+=("${file#"$ROOT"/}: $example: status $status" "$(head -n 12 <<<"$output")")
			((++count))
		done 9< <(list_examples "$file")
	done
	((count > 4)) || fail "only $count examples were found"
	((${#failures[@]} == 0)) || fail "${failures[@]}"
}

@test "the examples in the README and the docs work, and print what they show" {
	run_examples others "$ROOT/README.md" "$ROOT"/docs/*.md
}

@test "the examples in the man pages work" {
	run_examples others "$ROOT"/man/*.8 "$BUILD/rdmatool-fields.7"
}

@test "the examples that change the host work" {
	run_examples changes "$ROOT"/{README.md,docs/*.md,man/*.8}
}

@test "every exception is for an example that exists" {
	local file glob examples
	examples=$(for file in "$ROOT"/{README.md,docs/*.md,man/*.8}; do list_examples "$file"; done | cut -f 1)
	while IFS='|' read -r glob _; do
		[[ ! $glob ]] || grep -qx -- "$(sed 's/ $//; s/\*/.*/g' <<<"$glob")" <<<"$examples" || fail "unused: $glob"
	done <<<"$EXCEPTIONS"
}
