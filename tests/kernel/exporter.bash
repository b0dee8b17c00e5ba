# For tests of the exporter in the guest, which has no network card: load exporter
# shellcheck disable=SC2154 # run sets output

# start_exporter OPTION...
start_exporter() {
	[[ -x $BUILD/rdmatool-exporter ]] || skip 'built without libmicrohttpd'
	start_job exporter -u nobody rdmatool-exporter "$@"
	await_job exporter serving
}

# Sets $output to the metrics.
scrape_metrics() {
	run --separate-stderr guest /boot/wget -q -Y off -O - http://127.0.0.1:9879/metrics
	assert_status 0
}

# get_sample SERIES: its value in the last run's output.
get_sample() {
	SERIES="$1 " awk 'index($0, ENVIRON["SERIES"]) == 1 { print $NF }' <<<"$output"
}

# has_scraped_value SERIES VALUE: whether a new scrape has it.
has_scraped_value() {
	scrape_metrics
	[[ $(get_sample "$1") == "$2" ]]
}
