# What is built for one kernel is made once, and cached beside it under a hash of its sources.

# shellcheck source=debian.bash
source "${BASH_SOURCE[0]%/*}/debian.bash"

# use_kernel KERNEL: sets $tree to its cache directory and $version to its release.
use_kernel() {
	tree=$("${BASH_SOURCE[0]%/*}/fetch" "$1")
	version=$(<"$tree/version")
	PATH=$PATH:/usr/sbin:/sbin
}

# cached NAME HASHED-TEXT: prints the directory that make_NAME fills.
cached() {
	fetch_once "$tree/$1-$(sha256sum <<<"$2" | cut -c -16)" "make_$1"
}

# build_modules DIRECTORY [VARIABLE=VALUE]...
build_modules() {
	env -i PATH="$PATH" make -s -j2 -C "$tree/usr/src/linux-headers-$version" M="$1" \
		CC="$(<"$tree/compiler")" CONFIG_DEBUG_INFO_BTF_MODULES= CONFIG_PAHOLE_VERSION=0 PAHOLE=false \
		KCFLAGS=-g0 "${@:2}" modules
}

# list_module_files MODULE...: prints their files and their dependencies' files, in loading order.
list_module_files() {
	modprobe -d "$tree" -S "$version" --show-depends -a "$@" | awk '$1 == "insmod" && !seen[$2]++ { print $2 }'
}

# select_shipped_modules MODULE...: prints those that this kernel has as modules.
select_shipped_modules() {
	local module
	for module; do
		! grep -q "^[^:]*/${module//[-_]/[-_]}\.ko" "$tree/lib/modules/$version/modules.dep" || echo "$module"
	done
}

# copy_modules DIRECTORY MODULE...: decompresses them and their dependencies into DIRECTORY.
copy_modules() {
	local files file
	files=$(list_module_files "${@:2}")
	for file in $files; do xzcat -f "$file" >"$1/$(basename "${file%.xz}")"; done
}
