# Compares what diagnose printed, $rows, and its exit status, $status, with the true cause, which is the input.
# $kinds has the codes that name each kind of cause.

def add_link: .link = if .ifname then "\(.ifname)/\(.port)" else null end;

def has_kind($truth): .code | IN($kinds[0][$truth.kind][]?);

def has_suspect($truth): . as $row | any($truth.suspects[]; all(to_entries[]; $row[.key] == .value));

# A path that ends at the faulty port is not the answer, but it is not false either.
def has_suspect_at_one_end($truth):
	."peer-host" and any({host, link}, {host: ."peer-host", link: ."peer-link"}; has_suspect($truth));

def is_false($truth): has_kind($truth) and (has_suspect($truth) or has_suspect_at_one_end($truth)) | not;

def format_row:
	[.confidence, .code, .host, .link, (.process | values | "pid \(.)"), (."peer-host" | values | "to \(.)"), ."peer-link"]
	| map(values) | join(" ");

. as $truth | (.kind == "healthy") as $healthy | ($rows | map(add_link)) as $rows | {
	$name,
	$healthy,
	$status,
	correct: (if $healthy then $status == 0 or $status == 3 else $rows[0] | has_kind($truth) and has_suspect($truth) end),
	"false-proof": any($rows[]; .confidence == "proved" and is_false($truth)),
	"false-alarm": ($healthy and $status == 4),
	"false-all-clear": (($healthy | not) and $status == 0),
	answer: ($rows[0] | format_row)
}
