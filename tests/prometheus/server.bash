# For tests that run Prometheus itself: load server, after monitored.

# start_prometheus: serves prometheus.yml and data/ of the current directory on loopback. Sets $SERVER, and adds to $servers.
start_prometheus() {
	prometheus --config.file=prometheus.yml --storage.tsdb.path=data --web.listen-address=127.0.0.1:0 \
		>prometheus.log 2>&1 3>&- &
	servers+=($!)
	wait_until find_server $! || fail "$(cat prometheus.log)"
	export SERVER
}

# Its log does not name the port that the kernel chose.
find_server() {
	SERVER=$(ss -Hltnp src 127.0.0.1 | awk -v pid="pid=$1," 'index($0, pid) { print $4 }')
	[[ $SERVER ]]
}

# run_promql PROMQL [TIME]: a line for each series, with the values of its labels and then its own.
run_promql() {
	http_get --fail --data-urlencode "query=$1" --data "time=${2-}" "http://$SERVER/api/v1/query" |
		jq -r '.data.result[] | [(.metric | del(.__name__, .job))[], .value[1]] | join(" ")' | sort
}

query_result_is() {
	[[ $(run_promql "$1" 2>/dev/null) == "$2" ]]
}

teardown_file() {
	((${#servers[@]})) || return 0
	kill "${servers[@]}"
	wait "${servers[@]}"
}
