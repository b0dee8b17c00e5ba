# Checks real JSON against 'rdmatool schema'. What objects printed gathers in $BATS_TEST_TMPDIR/printed.

# listing_script: prints a script that runs each finite listing three ways, giving its arguments to
# rdmatool too. Each line of its output is {"OBJECT": JSON}, or not JSON if the listing printed none.
listing_script() {
	local object words fields
	printf '%s\n' 'list() { printf "{\"%s\":" "$1"; shift; printf "%s}\n" "$(rdmatool "$@" 2>/dev/null)"; }'
	while read -r object words; do
		fields=$(rdmatool fields "$object" --fields name --format jsonl | cut -d '"' -f 4 | paste -sd ,)
		echo "list $object -j $words \"\$@\""
		echo "list $object -jdd $words --fields '+$fields' \"\$@\""
		echo "list $object -j $words --count-by ${fields%%,*} \"\$@\""
	done < <(awk '$1 == ".Ss" { object = $2 } $1 == ".Sh" { object = "" }
		$1 == ".Dl" && object && $3 !~ /^(monitor|diff|probe)$/ { $1 = object; $2 = ""; print }' "$BUILD/rdmatool-fields.7")
}

# record_rows OBJECT <JSON: an array, or a stream of rows.
record_rows() {
	jq -cs --arg object "$1" '{($object): map(if type == "array" then .[] else . end)}' >>"$BATS_TEST_TMPDIR/printed"
}

# record_listings <OUTPUT: of the script above.
record_listings() {
	grep -v '^{"[^"]*":}$' >>"$BATS_TEST_TMPDIR/printed"
}

# One run of the validator is slower than all the listings, so they are checked as one document.
validate_printed() {
	rdmatool schema | jq '{"$schema", "$defs", type: "array", items: {additionalProperties: false,
		properties: (.["$defs"] | with_entries(.value = {"$ref": "#/$defs/\(.key)"}))}}' >"$BATS_TEST_TMPDIR/schema"
	echo "[$(paste -sd , "$BATS_TEST_TMPDIR/printed")]" |
		/usr/bin/jsonschema -F $'{error.absolute_schema_path}: {error.message:.300}\n' "$BATS_TEST_TMPDIR/schema"
}

# The objects of which no row was recorded, on one line.
never_printed() {
	jq -rs --argjson all "$(rdmatool schema | jq -c '.["$defs"] | keys')" \
		'$all - map(to_entries[] | select(.value != []).key) | join(" ")' "$BATS_TEST_TMPDIR/printed"
}
