# Builds raw dumps for the tests, as strings of hex digits. No hardware was involved.

# build_context big|little SIZE [OFFSET:WIDTH=VALUE]...: zeros but for those bit fields.
build_context() {
	awk -v order="$1" -v size="$2" -v fields="$(
		for field in "${@:3}"; do printf '%s:%016x ' "${field%=*}" "$((${field#*=}))"; done
	)" 'BEGIN {
		for (n = split(fields, field, " "); n; n--) {
			split(field[n], part, ":")
			for (i = 0; i < part[2]; i++) {
				digit = index("0123456789abcdef", substr(part[3], 16 - int(i / 4), 1)) - 1
				bit = order == "big" ? part[1] + part[2] - 1 - i : part[1] + i
				byte[int(bit / 8)] += int(digit / 2 ^ (i % 4)) % 2 * 2 ^ (order == "big" ? 7 - bit % 8 : bit % 8)
			}
		}
		for (i = 0; i < size; i++)
			printf "%02x", byte[i]
	}'
}

print_zeros() { printf '%0*d' $(($1 * 2)) 0; }

# print_segment TYPE BODY
print_segment() { printf '%04x%04x%s' $((${#2} / 8 + 1)) "$1" "$2"; }

# mlx5_resource INDEX PAYLOAD [FLAGS [TYPE]]
mlx5_resource() { print_segment "${4:-0x1234}" "$(printf '%08x%08x00000000' "${3:-0}" "$1")$2"; }

# mlx5_message TYPE SYNDROME TEXT
mlx5_message() {
	print_segment "$1" "$(printf '%08x' "$2")$(print_zeros 8)$({ printf %s "$3" && head -c 32 /dev/zero; } | xxd -p -l 32 -c 32)"
}

# mlx5_stream INDEX SEGMENTS: from firmware 28.39.1002, in response to a request for type 0x1234.
mlx5_stream() {
	print_segment 0xfffe 00000001000000071c2703ea
	print_segment 0xfffa "$(printf '12340000%08x' "$1")$(print_zeros 8)"
	printf '%s0001fffb' "$2"
}

# mlx5_reply qp|cq|mr [OFFSET:WIDTH=VALUE]...
mlx5_reply() {
	case $1 in
	qp) print_zeros 24 && build_context big 440 "${@:2}" ;;
	cq) print_zeros 16 && build_context big 256 "${@:2}" ;;
	mr) print_zeros 16 && build_context big 288 "${@:2}" ;;
	esac
}

# mlx5_dump qp|cq|mr INDEX [OFFSET:WIDTH=VALUE]...
mlx5_dump() { mlx5_stream "$2" "$(mlx5_resource "$2" "$(mlx5_reply "$1" "${@:3}")")"; }

# stuck_qp LQPN RQPN: RC in RTS, with 12 blocks of sends outstanding and 3 packets unacknowledged.
stuck_qp() {
	mlx5_dump qp "$1" 0:4=3 19:2=3 64:3=3 168:24="$2" 81:4=8 73:4=9 1440:16=65530 1456:16=6 \
		968:24=1 1096:24=0xfffffd 1472:32=65500 1504:32=28 909:3=7 920:3=2 \
		400:16=0xffff 416:32=0xc0000209 496:48=0x02005e005301
}

to_binary() { xxd -r -p; }
