# shellcheck shell=bash
# Runs every command that queries QPs beside the workload's job "cycle".

# read_cycle_counts JOB: sets destroy_count, modify_count and failure_count to the job's totals.
# shellcheck disable=SC2034 # the caller reads them
read_cycle_counts() {
	local before
	before=$(job_output "$1" | wc -l)
	guest /boot/kill -USR1 "$(job_pid "$1")" </dev/null
	wait_until has_more_lines "$1" "$before"
	read -r _ destroy_count _ modify_count _ failure_count < <(job_output "$1" | tail -n 1)
}

has_more_lines() {
	(($(job_output "$1" | wc -l) > $2))
}

# start_top_on_qps PID: starts the job "top", which shows the QPs of that process.
start_top_on_qps() {
	start_job top env TERM=xterm sh -c 'mkfifo /tmp/keys.$$ && ln -sf keys.$$ /tmp/keys &&
		exec script -qfc "stty cols 200 rows 24; rdmatool top" /dev/null 0<>/tmp/keys'
	await_job top "$1 .*workload"
	guest /boot/sh -c "printf '/$1\r\r' >/tmp/keys" </dev/null
	await_job top 'QPs of workload'
}

# Runs each of the other commands once. An owner that is left out makes their status 3.
query_with_each_command() {
	local words status
	for words in 'conn --window 0.1' 'doctor --query' 'res query qp' \
		'capture --force --query --window 0.1 /tmp/cycles.capture'; do
		status=0
		# shellcheck disable=SC2086 # several words
		guest rdmatool $words </dev/null >/dev/null || status=$?
		[[ $status == [034] ]] || { echo "rdmatool $words: status $status" && return 1; }
	done
}
