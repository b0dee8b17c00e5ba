#!/usr/bin/env bats
# What the program offers, and what the real shells make of it. The devices are built.
# shellcheck disable=SC2016 # names that contain shell syntax
load helpers

# Each starts with a letter of its own.
HOSTILE=('a$(touch pwned)' 'b`touch pwned`;x' "c'd\"e" 'd!x &|<>' 'e:f=g@h' 'f*?,\x' 'g[1]{2}~#' 'ké%s')

setup_file() {
	local name index=0
	cd "$BATS_FILE_TMPDIR" || return
	cp "$ROOT/tests/data/demo.capture" demo.capture
	{
		echo 'fact devices'
		for name in "${HOSTILE[@]}" $'i\e[2J\n\xff' -j '^k'; do
			echo "msg DEV_INDEX=$((index++)) PORT_INDEX=1 DEV_NAME=0h$(printf '%s\0' "$name" | xxd -p -c 99)"
		done
	} | mkcapture >hostile
}

setup() {
	cd "$BATS_FILE_TMPDIR" || return
	export HOME=$BATS_TEST_TMPDIR LC_ALL=C.UTF-8
	unset XDG_CONFIG_HOME XDG_DATA_HOME
}

teardown() {
	[[ ! -S $BATS_TEST_TMPDIR/tmux ]] || run_tmux kill-server
}

# assert_completions EXPECTED WORD... PARTIAL
assert_completions() {
	assert_equal "$(rdmatool __complete -- --from demo.capture "${@:2}" | cut -f 1 | paste -sd ' ')" "$1"
}

@test "commands are offered at each level, and hidden ones never" {
	assert_completions 'words resource' res
	assert_completions 'words qp query qp-max' res q
	assert_completions 'words qp qp-max' r s q
	assert_completions 'words show set' -j sys s
	assert_completions words _
	assert_completions words nonsense ''
}

@test "options are those that the command accepts, with their arguments" {
	assert_completions 'words --decode' res show qp --dec
	assert_completions words link --dec
	assert_completions words capture --so
	assert_completions 'words json jsonl' --format j
	assert_completions 'words --color=auto --color=always' --color=a
	assert_completions 'lists -pid,lqpn' res show qp --sort -pid,lq
	assert_completions 'lists --fields=+hex' -r res show cq --fields=+he
	assert_completions 'words gids,qps' metrics --exclude-collector gids,q
	assert_completions 'words process job user' metrics --by ''
	assert_completions 'words hns mlx5' decode qp --driver ''
	assert_completions 'words --driver=hns' -r res show qp --driver=h
	assert_completions files -fb ''
	assert_completions files diff before.capture ./
	assert_completions files compare one.capture ./
	assert_completions 'words shared' compare caps/ kind sh
}

@test "fields, their values and devices come from the tables and the host" {
	assert_completions 'words state' res show qp rxe0 st
	assert_completions 'words RESET RTR RTS' res show qp state R
	assert_completions 'words ^ERR,sqd ^ERR,sqe' res show qp lqpn 1 state ^ERR,s
	assert_completions 'words rxe1 rxe1/1' link show rxe1
	assert_completions 'words rxe0 rxe1' res show mr dev ''
	assert_completions words res show qp lqpn ''
	assert_completions 'words cq cq-raw' fields cq
}

@test "check names, codes and compared facts are offered" {
	assert_completions 'words memlock' doctor check meml
	assert_completions 'words ^gid,qp-stuck' doctor check ^gid,qp-st
	assert_completions 'words firmware-differs' doctor code firmware-d
	assert_completions 'words mtu-too-small' diagnose caps/ code mtu-too-s
	assert_completions 'words sm-lid-differs' compare caps/ code sm-lid-
	assert_completions 'words sm_lid' compare caps/ fact sm_l
	assert_completions files diagnose ./
}

@test "a command that changes something is completed from its synopsis" {
	assert_completions 'words name netns adaptive-moderation' dev set rxe0 ''
	assert_completions 'words on off' dev set rxe0 adaptive-moderation ''
	assert_completions 'words rxe0/1 rxe1/1' stat qp bind link ''
	assert_completions 'words cntn' stat qp bind link rxe0/1 lqpn 17 ''
	assert_completions words link delete rxe0 ''
}

@test "what is offered for a hostile device selects that device, and holds no control byte" {
	local word found=()
	while IFS=$'\t' read -r word _; do
		[[ $word != *[[:cntrl:]]* ]]
		found+=("$(rdmatool --from hostile dev show dev "$word" --fields ifindex --format csv --no-header)")
	done < <(rdmatool __complete -- --from hostile dev show dev '' | tail -n +2)
	assert_equal "${found[*]}" '0 1 2 3 4 5 6 7 8 9 10'
}

@test "completion never reads a pipe, and works without a host" {
	mkfifo "$BATS_TEST_TMPDIR/pipe"
	for from in "$BATS_TEST_TMPDIR/pipe" - absent; do
		run --separate-stderr timeout 60 rdmatool __complete -- --from "$from" link show physical <demo.capture
		assert_status 0
		assert_contains "$output" physical_state
		refute_prints rxe timeout 60 rdmatool __complete -- --from "$from" link show r <demo.capture
	done
}

run_tmux() {
	tmux -u -S "$BATS_TEST_TMPDIR/tmux" -f /dev/null "$@"
}

screen_has() {
	[[ $(run_tmux capture-pane -p) == *"$1"* ]]
}

# start_shell COMMAND...: its rdmatool completes for real, and else logs its arguments to $HOME/ran.
start_shell() {
	mkdir "$HOME/bin"
	printf '#!/bin/sh\n[ "$1" = __complete ] && exec "%s" "$@"\n(IFS="|"; printf "%%s\\n" "$*") >>"$HOME/ran"\n' \
		"$RDMATOOL" >"$HOME/bin/rdmatool"
	chmod +x "$HOME/bin/rdmatool"
	cp demo.capture "$HOME/"
	PATH=$HOME/bin:$PATH run_tmux new-session -d -x 150 -y 50 "$@" 3>&-
	wait_until screen_has 'ready>'
}

# assert_typed_line_completes TYPED EXPECTED: types a line, in which tabs complete. EXPECTED has | between its words.
assert_typed_line_completes() {
	: >"$HOME/ran"
	run_tmux send-keys -l "rdmatool $1"$'\r'
	WAIT_TIMEOUT=30 wait_until test -s "$HOME/ran" || fail "typed: $1" "$(run_tmux capture-pane -p)" || return
	assert_equal "$(<"$HOME/ran")" "$2"
}

exercise_shell() {
	local name
	assert_typed_line_completes $'reso\tsho\tqp stat\trts --form\tcs\t' 'resource|show|qp|state|rts|--format|csv'
	assert_typed_line_completes $'link --sort=-physical_\t' 'link|--sort=-physical_state'
	assert_typed_line_completes $'--from demo.c\t link show rxe1/\t' '--from|demo.capture|link|show|rxe1/1'
	assert_typed_line_completes $'--from ~/demo.capture link show rxe0/\t' "--from|$HOME/demo.capture|link|show|rxe0/1"
	for name in "${HOSTILE[@]}"; do
		assert_typed_line_completes "--from hostile dev delete ${name:0:1}"$'\t' "--from|hostile|dev|delete|$name"
	done
	assert_typed_line_completes $'--from hostile dev delete "a\t' "--from|hostile|dev|delete|${HOSTILE[0]}"
	assert_typed_line_completes $'--from hostile dev delete \'c\t' "--from|hostile|dev|delete|${HOSTILE[2]}"
	assert_typed_line_completes $'--from hostile dev delete e:f=\t' "--from|hostile|dev|delete|${HOSTILE[4]}"
	assert_typed_line_completes $'--from hostile dev set a\\$\t ada\t' "--from|hostile|dev|set|${HOSTILE[0]}|adaptive-moderation"
	[[ ! -e pwned ]]
}

@test "bash completes, and hostile names stay text" {
	printf 'PS1="ready> "\nsource %q\n' "$ROOT/packaging/completion/rdmatool.bash" >"$HOME/rc"
	start_shell bash --noprofile --rcfile "$HOME/rc"
	exercise_shell
	assert_typed_line_completes $'link --fields physical_\t,netdev' 'link|--fields|physical_state,netdev'
}

@test "zsh completes, and hostile names stay text" {
	mkdir "$HOME/functions"
	cp "$ROOT/packaging/completion/rdmatool.zsh" "$HOME/functions/_rdmatool"
	echo 'fpath=(~/functions $fpath); autoload compinit; compinit -u -D; PS1="ready> "' >"$HOME/.zshrc"
	start_shell zsh -d
	exercise_shell
	assert_typed_line_completes $'link --fields physical_\t,netdev' 'link|--fields|physical_state,netdev'
}

@test "fish completes, and hostile names stay text" {
	# Without this directory fish starts to read every man page, in the background.
	mkdir -p "$HOME"/.config/fish/completions "$HOME"/.local/share/fish/generated_completions
	cp "$ROOT/packaging/completion/rdmatool.fish" "$HOME/.config/fish/completions/"
	start_shell fish -C 'set fish_autosuggestion_enabled 0; function fish_prompt; echo "ready> "; end'
	exercise_shell
}
