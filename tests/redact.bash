# What the tests of capture --redact share, with a kernel and without.

encode_hex() {
	od -An -v -tx1 | tr -d '\n'
}

# decode_capture FILE: the file, then its strings and its data as they are before JSON and base64.
decode_capture() {
	cat "$1" && jq -j 'del(.data) | .[] | strings' "$1" || return
	jq -r '.data // empty' "$1" | base64 -d
}

# list_encodings VALUE: a line "text TEXT" or "bytes HEX" for each way in which a capture could hold it.
# VALUE is 0x and the hex digits of a number, a MAC or an address, or else any text.
list_encodings() {
	local digits=${1#0x} reversed='' i
	if [[ $1 != 0x* ]]; then
		echo "text $1"
		echo "text $(printf %s "$1" | encode_hex | tr -d ' ')"
		return
	fi
	for ((i = 0; i < ${#digits}; i += 2)); do reversed=${digits:i:2}$reversed; done
	printf '%s\n' {text,bytes}" "{"$digits","$reversed"}
	((${#digits} > 16)) || printf 'text %u\n' "$1"
	case ${#digits} in
	8) printf 'text %d.%d.%d.%d\n' "0x${digits:0:2}" "0x${digits:2:2}" "0x${digits:4:2}" "0x${digits:6}" ;;
	12) list_encodings "0x${digits:2:4}fffe${digits:6}" ;;
	esac
}

# found_in FILE VALUE...: those of the values that the capture holds in some form. Case does not
# count, nor do colons, dashes and underscores.
found_in() {
	local text=$BATS_TEST_TMPDIR/found.text bytes=$BATS_TEST_TMPDIR/found.bytes value kind form
	decode_capture "$1" >"$text.whole" || return
	encode_hex <"$text.whole" >"$bytes"
	tr -d ':_\0-' <"$text.whole" >"$text"
	for value in "${@:2}"; do
		while read -r kind form; do
			if [[ $kind == text ]]; then
				grep -aqiF -- "${form//[:_-]/}" "$text" || continue
			else
				grep -qF -- "$(fold -w 2 <<<"$form" | xargs printf " %s")" "$bytes" || continue
			fi
			echo "$value"
			break
		done < <(list_encodings "$value")
	done
	return 0
}

# assert_redacted ORIGINAL REDACTED VALUE...: the first holds each value, and the second none.
assert_redacted() {
	assert_equal "$(found_in "$1" "${@:3}")" "$(printf '%s\n' "${@:3}")"
	assert_prints_nothing found_in "$2" "${@:3}"
}

# Puts one word for each address, and for each name that has or is a pseudonym.
without_identities() {
	sed -E 's/[0-9a-f]{0,4}(:[0-9a-f]{0,4}){2,7}(\.[0-9.]+)?|[0-9]+(\.[0-9]+){3}/ADDRESS/g
		s/\b(testib|[A-Z]{6})[0-9]\b/DEVICE/g
		s/(process [0-9]+) \([^)]*\)/\1/g; s/(LID|lid is) [0-9]+/\1/g; s/(--from|captured in|\/sys\/fs\/cgroup|for device) ?[^ ;]*//g'
}

# Redaction replaces the text in which libibverbs gives its reason. The severity and the code stay.
without_verbs_reason() {
	sed -E 's/^(verbs,(fault|skipped),[a-z-]+),.*/\1/'
}

# list_verdicts CAPTURE...: what doctor, gid pick and conn make of them, with their messages and statuses.
list_verdicts() {
	local command status from=("${@/#/--from=}")
	for command in 'doctor --fields check,severity,code,evidence --format csv' 'gid pick' \
		'conn --fields link,lqpn,rqpn,peer-link,verdict,codes,cause --format csv'; do
		# shellcheck disable=SC2086
		"$RDMATOOL" "${from[@]}" $command 2>&1 && status=0 || status=$?
		# Two usage errors must not count as the same verdict.
		((status == 2)) && echo "$* could not be judged" || echo "status $status"
	done | without_identities | without_verbs_reason
}

# assert_guest_is_redacted VALUE...: redacts a capture of the guest, to $BATS_TEST_TMPDIR/redacted. Every
# fact has a rule, the verdicts are the same, and the values and all node GUIDs and rkeys are gone.
assert_guest_is_redacted() {
	local original=$BATS_TEST_TMPDIR/original redacted=$BATS_TEST_TMPDIR/redacted guids
	# shellcheck disable=SC2086
	guest rdmatool capture --query --window 1 ${CAPTURE_OPTIONS-} "$original" </dev/null
	run "$RDMATOOL" --from "$original" capture --force --redact "$redacted"
	assert_output ''
	assert_status 0
	assert_same_output list_verdicts "$redacted" -- list_verdicts "$original"
	mapfile -t guids < <("$RDMATOOL" --from "$original" -j dev | jq -r '.[].node_guid' | tr -d : | grep '[^0]')
	assert_redacted "$original" "$redacted" "$@" "${guids[@]/#/0x}"
	assert_equal "$("$RDMATOOL" --from "$redacted" -jdd res show mr | jq '[.[].rkey | values] | length')" 0
}
