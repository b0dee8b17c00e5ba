# The rules of consistency.bats. Each reads a list of targets, which have one key for each command.
# It gives an object for each comparison, in which .holds is false for a contradiction.

def add_link: if .ifname and .port then .link = "\(.ifname)/\(.port)" else . end;

def parse_metric:
	capture("^(?<name>\\w+)\\{device=\"(?<ifname>[^\"]*)\",port=\"(?<port>\\d+)\"(,counter=\"(?<counter>[^\"]*)\")?.*\\} (?<value>\\S+)$")
	| .value |= tonumber;

def parse_outputs:
	reduce inputs as $line ([];
		if $line | startswith("@") then . + [[$line]] else .[-1] += [$line] end)
	| map((.[0] | split("@")) as [$_, $target, $command] | select(length > 1)
	      | { $target, ($command): (.[1:] | if $command == "metrics" then map(parse_metric) else .[0] | fromjson end
					| if type == "array" then map(add_link) else . end) })
	| group_by(.target) | map({ doctor: [], conn: [], port: [], explain: [], metrics: [] } + add);

def is_problem: .verdict == "stuck" or .verdict == "orphaned" or .verdict == "failed";
def is_trouble: .severity == "warning" or .severity == "fault";
def select_port($row): select(.host == $row.host and .link == $row.link);

def doctor_reports_conn_verdicts:
	.[] as $t | $t.conn[] | select(is_problem) as $qp
	| ({ stuck: ["qp-stuck"], orphaned: ["qp-stuck", "qp-disconnected"], failed: ["qp-errors"] }[$qp.verdict]) as $checks
	| { target: $t.target, $qp, holds: any($t.doctor[] | select_port($qp); is_trouble and IN(.check; $checks[])) };

def conn_lists_doctor_findings:
	.[] as $t | $t.doctor[] | . as $finding
	| (.evidence | capture("^QP (?<lqpn>\\d+) [^:]* (is|are) (?<verdict>stuck|orphaned|in error)")) as $claim
	| [$t.conn[] | select_port($finding) | select(.lqpn == ($claim.lqpn | tonumber)).verdict] as $verdicts
	# conn does not list the QPs of unconnected transports.
	| { target: $t.target, $finding,
	    holds: (if $claim.verdict == "in error" then $verdicts - ["failed"] == [] else $verdicts == [$claim.verdict] end) };

# conn gives no cause for a QP that moves, and doctor does not check one that has failed.
def path_mtus_agree:
	.[] as $t | [$t.conn[] | select(."path-mtu" and .verdict != "moving" and .verdict != "failed")]
	| group_by([.host, .link])[] | .[0] as $qp
	| { target: $t.target, link: $qp.link,
	    conn: any(.[]; .cause // "" | test("does not fit the MTU of its interface")),
	    doctor: any($t.doctor[] | select_port($qp); .check == "qp-mtu" and is_trouble) }
	| .holds = (.conn == .doctor);

def explain_gives_conn_causes:
	.[] as $t | $t.explain[] | select(.findings) as $error | .findings as $findings
	| [$t.conn[] | select($error.host == null or .host == $error.host) | select(is_problem)] as $qps
	| ($qps | group_by([.link, .verdict])[] | min_by(.lqpn) as $qp
	   | select($qp.cause | startswith("rdma_cm has ended") | not)
	   | { target: $t.target, $qp, holds: any($findings[]; endswith($qp.cause)) }),
	  ($findings[] | . as $finding | capture(" (is|are|has|have) (?<verdict>stuck|orphaned|failed): (?<cause>.*)") as $claim
	   | { target: $t.target, $finding, holds: any($qps[]; .verdict == $claim.verdict and .cause == $claim.cause) });

def doctor_agrees_with_port:
	.[] as $t | $t.port[] | select(.state) as $port
	| { target: $t.target, $port,
	    holds: (any($t.doctor[] | select_port($port); .check == "port-state" and is_trouble)
		    == ($port.state != "ACTIVE" and ($port.spare | not))) };

def metrics_agree_with_port:
	.[] as $t | $t.metrics[] | select(.counter | not) as $metric | $t.port[] | select(.link == $metric.link)
	| { target: $t.target, $metric,
	    holds: (if $metric.name == "rdma_port_spare" then ($metric.value == 1) == (.spare == true)
		    else ($metric.value == 4) == (.state == "ACTIVE") end) };

def env_selects_active_ports:
	.[] as $t | $t.env.NCCL_IB_HCA // empty | ltrimstr("=") | split(",")[] | sub(":"; "/") as $link
	| { target: $t.target, $link, holds: any($t.port[]; .link == $link and .state == "ACTIVE") };

def doctor_counts_as_metrics:
	.[] as $t | $t.doctor[] | select(.check == "error-counters") as $finding
	| .evidence | capture("[:,] (?<counter>\\w+) (?<count>\\d+) \\("; "g") as $claim
	| $t.metrics[] | select(.link == $finding.link and .counter == $claim.counter)
	| { target: $t.target, $claim, metric: ., holds: (.value == ($claim.count | tonumber)) };

def compare_counts_as_metrics:
	. as $targets | .[] as $t | $t.compare // [] | .[] | select(."odd-count" == 1) as $row
	| $targets[] | select((.target | startswith($t.target + "/")) and .port[0].host == $row."host-names"[0])
	| .metrics[] | select(.link == $row.about and .counter == $row.item)
	| { target: $t.target, $row, metric: ., holds: (.value == ($row.odd | tonumber)) };

def diagnose_covers_stuck_qps:
	.[] | select(any(.conn[]; .verdict == "stuck"))
	| { target, cause: .diagnose[0], holds: IN(.diagnose[0].confidence; "proved", "likely") };

def diagnose_quotes_doctor:
	[.[].doctor[].code] as $codes | .[] as $t | $t.diagnose // [] | .[] | select(IN(.code; $codes[])) as $cause
	| { target: $t.target, $cause,
	    holds: any($t.doctor[] | select_port($cause); .code == $cause.code and .evidence == $cause.summary) };
