#!/usr/bin/env bats
# The manual against the tables.
load helpers

setup_file() {
	local page
	for page in "$ROOT"/man/*.8; do
		mandoc -Tascii -Owidth=900 "$page" | col -bx >"$BATS_FILE_TMPDIR/${page##*/}.txt"
	done
	rdmatool help | awk '/^Options:/ { options = 1 } !options && /^  [a-z]/ {
		sub(/^  /, ""); sub(/  .*/, ""); print }' >"$BATS_FILE_TMPDIR/commands"
}

setup() {
	cd "$BATS_FILE_TMPDIR" || return
}

@test "every command is in a man page" {
	local command missing=()
	(($(wc -l <commands) > 40))
	while read -r command; do
		# Its words in order on one line, which may hold alternatives. "show" may be left out.
		command=${command/ show/} command=${command/#resource/res(ource)?} command=${command/#statistic/stat(istic)?}
		grep -qE "^ +(rdmatool (\[?-[^ ]+ )*)?${command// /\\>[^.,]*\\<}\>" ./*.txt || missing+=("$command")
	done <commands
	assert_equal "${missing[*]}" ''
}

@test "every option is in a man page" {
	local command option missing=()
	while read -ra command; do rdmatool "${command[@]}" --help; done <commands >helps
	[[ ! -x $BUILD/rdmatool-exporter ]] || rdmatool-exporter --help >>helps
	while read -r option; do
		grep -qE -- "(^|[^a-z-])$option([^a-z-]|$)" ./*.txt || missing+=("$option")
	done < <(grep -oE '^ +(-., )?--[a-z-]+' helps | grep -oE -- '--?[A-Za-z][a-z-]*' | sort -u)
	grep -q -- --exclude-device helps
	assert_equal "${missing[*]}" ''
}

@test "every page has examples" {
	local page
	for page in "$ROOT"/man/*.[38] "$BUILD/rdmatool-fields.7"; do
		sed -n '/^\.Sh EXAMPLES/,/^\.Sh/p' "$page" | grep -q rdmatool || fail "$page has no example"
	done
}

@test "rdmatool(8) leads to every other page, and no page to one that is missing" {
	local pages
	pages=$(cd "$ROOT/man" && printf '%s\n' *.[38] rdmatool-fields.7 | sort)
	assert_equal "$(awk '$1 == ".Xr" && $2 ~ /rdmatool/ { print $2 "." $3 }' "$ROOT"/man/*.[38] | sort -u)" "$pages"
	assert_equal "$(awk '$1 == ".Xr" && $2 ~ /rdmatool./ || $2 == "librdmatool" { print $2 "." $3 }' \
		"$ROOT/man/rdmatool.8" | sort -u)" "$(grep -vx rdmatool.8 <<<"$pages")"
}

@test "the generated field reference is valid, loses no field, and gives types and values" {
	mandoc -Tlint -Wwarning "$BUILD/rdmatool-fields.7"
	assert_equal "$(rdmatool fields --format csv --no-header --fields name | sort -u)" \
		"$(sed -n 's/^\.It Cm \\&\(.*\) No (.*/\1/p' "$BUILD/rdmatool-fields.7" | sort -u)"
	assert_matches "$(mandoc -Tascii -Owidth=900 "$BUILD/rdmatool-fields.7" | col -bx)" \
		'state \(enum\)[[:space:]]+State of the QP\. +Values: RESET, INIT, RTR, RTS, SQD, SQE, ERR\.'
}

@test "a command's help names its objects, and nothing that the command refuses" {
	assert_contains "$(rdmatool stat qp mode --help)" $'\nObjects: stat-qp-mode\n'
	assert_contains "$(rdmatool res show cq --help)" $'\nObjects: cq cq-raw\n'
	assert_contains "$(rdmatool link --help)" --from
	refute_prints 'is a filter' rdmatool decode --help
}

@test "help and completion leave out the shared options that a command refuses" {
	local words refusals option
	while IFS='|' read -r words refusals; do
		read -ra words <<<"$words"
		read -ra refusals <<<"$refusals"
		assert_contains "$(rdmatool __complete -- "${words[@]}" --)" --deadline
		for option in "${refusals[@]}"; do
			run --separate-stderr rdmatool "${words[@]}" "$option" </dev/null
			assert_status 2
			assert_stderr "${option%=*} does not apply to '${words[*]}', "
			refute_prints " ${option%=*} " rdmatool "${words[@]}" --help
			refute_prints "${option%=*}"$'\t' rdmatool __complete -- "${words[@]}" --
		done
	done <<-'END'
		link add|--from=x --netns=x --all-netns
		monitor|--from=x --netns=x --all-netns --sort=port --count-by=port --interval=1 --samples=1
		monitor all|--from=x --sort=port
		compare|--interval=1 --samples=1
		diagnose|--interval=1 --samples=1
		metrics|--json
		decode qp|--from=x --interval=1 --samples=1
		explain|--interval=1 --samples=1
		top|--from=x
		env nccl|--all-netns
	END
}
