# Captures of the hosts of a simulated fabric. The host is built, and the MADs are ibsim's replies.

simulator() {
	"$ROOT/tests/simulator" "$@"
}

# emit_adapter_host NAME LID [DEVICE]...: for mkcapture. Each device has one active InfiniBand port.
emit_adapter_host() {
	local devices=("${@:3}") index
	printf '%s\n' 'fact file /proc/sys/kernel/hostname' "text $1" 'fact devices'
	for index in "${!devices[@]}"; do
		echo "msg DEV_INDEX=$index DEV_NAME=${devices[index]} PORT_INDEX=1 DEV_PROTOCOL=ib"
	done
	for index in "${!devices[@]}"; do
		printf '%s\n' "fact nldev 5 1=$index 3=1" \
			"msg DEV_INDEX=$index DEV_NAME=${devices[index]} PORT_INDEX=1 PORT_STATE=4 PORT_PHYS_STATE=5 LID=$(($2 + index)) SM_LID=1 LMC=0" \
			"fact file /sys/class/infiniband/${devices[index]}/ports/1/link_layer" 'text InfiniBand\n' \
			"fact table qp $index"
	done
}

# record_host FILE N WHAT [working|failing LID]...: records gpuN's first rail of ${RAILS:-2}. WHAT is as for
# record_mads, and the pairs are the paths of a capture, unless $PROBE_FACT gives them.
record_host() {
	local file
	file=$(realpath "$1")
	{
		[[ ! ${CAPTURE_TIME-} ]] || echo "time $CAPTURE_TIME"
		emit_adapter_host "gpu$2" $((($2 - 1) * ${RAILS:-2} + 1)) ibsim0
		if [[ ${PROBE_FACT-} ]]; then printf 'fact probe\ntext %s\n' "$PROBE_FACT"; else echo 'fact fabric-paths 0 1'; fi
		(($# == 3)) || printf 'text %s %s\\n\n' "${@:4}"
	} | mkcapture >"$FABRIC/base"
	simulator run "gpu$2-0" record_mads "$FABRIC/base" "$file" "$3"
}

# count_mads ARGUMENT...: prints how many MADs record_host sends with these arguments.
count_mads() {
	# shellcheck disable=SC2016 # for the inner shell
	ROOT=$ROOT simulator count bash -c 'source "$ROOT/tests/fabric.bash" && record_host "$@"' - "$@"
}
