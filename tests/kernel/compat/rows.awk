# Turns a transcript into lines of COMMAND, GROUP and ROW, which can be sorted and compared. Text
# preserves every byte. JSON loses only its white space. GROUP counts the runs of one device's rows, so
# that rows may be reordered within a device and devices may not.

function put(row, name) {
	name = match(row, /(rxe|testib|mlx5_|efa_|siw|vmw_pvrdma)[0-9]/) ? substr(row, RSTART, RLENGTH) : ""
	if (name != device)
		place++
	device = name
	printf "%s\t%d\t%s\n", command, place, row
}

function put_json(text, at, byte, depth, quoted, row, rows) {
	for (at = 1; at <= length(text); at++) {
		byte = substr(text, at, 1)
		if (byte == "\"")
			quoted = !quoted
		if (!quoted && byte ~ /[ \n]/)
			continue
		if (!quoted && byte ~ /[]}]/)
			depth--
		if (depth > 1 || (depth == 1 && byte != ","))
			row = row byte
		if (!quoted && byte ~ /[[{]/)
			depth++
		if (depth == 1 && byte == "}") {
			put(row)
			row = ""
			rows++
		}
	}
	if (depth || row != "")
		put("broken JSON: " row)
	else if (!rows)
		put("[]")
}

function put_text(text, count, rows, i) {
	gsub(/\n    /, "~", text)
	count = split(text, rows, "\n")
	for (i = 1; i < count; i++)
		put(rows[i])
}

/^\$ / {
	command = substr($0, 3)
	output = device = ""
	place = 0
	next
}

/^\[exit [0-9]+\]$/ {
	if (output ~ /^\[/)
		put_json(output)
	else
		put_text(output)
	printf "%s\tstatus\t%s\n", command, $0
	next
}

{ output = output $0 "\n" }
