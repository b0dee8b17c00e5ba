#!/usr/bin/env bats
# The README, NEWS.md and docs/ against the source tree.
# shellcheck disable=SC2016 # backquotes are Markdown's
load helpers

setup() {
	cd "$ROOT" || return
}

# list_code_spans PATTERN: what the pages put between backquotes, where all of it matches.
list_code_spans() {
	grep -ohE '`[^`]+`' README.md NEWS.md docs/{,development/}*.md | tr -d '`' | grep -xE "$1" | sort -u
}

# The lines of our code that are not comments.
list_source_lines() {
	find include lib rdma tests -type f ! -path 'tests/data/*' ! -name docs.bats -exec cat {} + |
		grep -avE '^\s*(/\*|\*( |/|$)|//|# )'
}

@test "every source path that the docs name exists" {
	local path paths missing=()
	# Placeholders, and the paths of an installation, are not in the tree.
	mapfile -t paths < <(list_code_spans '(include|lib|rdma|man|tests|packaging|docs)/[^ ]*|[^ ]+\.(c|h|bats|bash)' |
		grep -vE 'NAME|=|^lib/(pkgconfig|systemd/system)$|^rdmatool/')
	((${#paths[@]} > 50))
	for path in "${paths[@]}"; do
		# A path may leave out its leading directories.
		compgen -G "$path" >/dev/null || [[ $(find include lib rdma tests -path "*/$path") ]] || missing+=("$path")
	done
	assert_equal "${missing[*]}" ''
}

@test "every function, macro, struct and member that the docs name exists" {
	local names=$BATS_TEST_TMPDIR/names
	list_source_lines | grep -aoE '(struct |\.)?\w+' | sed 'p; s/^\.//' | sort -u >"$names"
	{
		list_code_spans '\w+\(.*\)' | sed 's/(.*//'
		list_code_spans 'struct \w+|\.[a-z_]+' | grep -v '^struct ibv\?_'
	} | sort -u >"$names.documented"
	(($(wc -l <"$names.documented") > 40))
	assert_prints_nothing comm -13 "$names" "$names.documented"
}

@test "every link in the docs leads to a page and a heading that exist" {
	local page link target count=0 broken=()
	for page in README.md NEWS.md docs/{,development/}*.md; do
		while read -r link; do
			target=$(dirname "$page")/${link%%#*}
			[[ $link != '#'* ]] || target=$page
			((++count))
			[[ -f $target ]] || { broken+=("$page: $link") && continue; }
			[[ $link != *'#'* ]] || sed -nE '/^#+ /{ s/^#+ //; s/[^[:alnum:] _-]//g; y/ /-/; p }' "$target" |
				grep -ix -- "${link#*#}" >/dev/null || broken+=("$page: $link")
		done < <(grep -oE '\]\([^):]+\)' "$page" | sed 's/^](//; s/)$//')
	done
	((count > 20))
	assert_equal "${broken[*]}" ''
}

@test "the README shows what diagnose prints for the recorded job" {
	local line shown
	shown=$(sed -n '/^proved: /,/^```/p' README.md | grep -v '^[.`]')
	assert_contains "$shown" 'do:'
	run script -qec 'stty cols 80; rdmatool --color never diagnose tests/data/stuck/' /dev/null
	while IFS= read -r line; do
		assert_contains "$output" "$line"
	done <<<"$shown"
}
