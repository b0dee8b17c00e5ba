# Downloads packages from any Debian suite. Nothing is installed, and apt's own lists are not changed.

# shellcheck disable=SC2034 # the scripts that source this file use it
CACHE=${XDG_CACHE_HOME:-$HOME/.cache}/rdmatool-tests

# run_apt get|cache ARGUMENT...: runs apt-get or apt-cache on the lists in $apt_directory.
run_apt() {
	"apt-$1" -qq -o Dir::Etc::SourceList="$apt_directory/sources.list" -o Dir::Etc::SourceParts=- \
		-o Dir::State="$apt_directory" -o Dir::State::status=/dev/null -o Dir::Cache="$apt_directory" \
		-o APT::Default-Release="$apt_suite" -o APT::Sandbox::User="$(id -un)" \
		-o Acquire::Check-Valid-Until=false -o Acquire::Languages=none -o Debug::NoLocking=true "${@:2}"
}

# get_mirror SUITE: prints the URI that this host's apt uses for suites of that kind.
get_mirror() {
	local label=Debian
	[[ $1 != *-security ]] || label=Debian-Security
	# shellcheck disable=SC2016 # apt's own syntax
	apt-get indextargets --format '$(REPO_URI)' "Label: $label" | sed -n 1p
}

# write_sources SUITE [ARCHIVE-URI]: a -backports or -security suite also needs its base suite.
write_sources() {
	local suite uri
	for suite in "$1" "${1%-*}"; do
		uri=$(get_mirror "$suite")
		[[ ! ${2-} ]] || uri=$2/$(basename "$uri")
		echo "deb $uri $suite main"
	done | uniq >"$apt_directory/sources.list"
}

# open_suite SUITE DIRECTORY: downloads the suite's current lists into DIRECTORY, for run_apt. Lists
# are never reused, because the mirror drops a package as soon as a later version replaces it.
open_suite() {
	apt_suite=$1 apt_directory=$2
	[[ $(get_mirror "$1") ]] || { echo "apt has no mirror for $1; run 'apt-get update' on Debian" && return 1; }
	mkdir -p "$2"/{lists,archives}/partial
	write_sources "$1"
	run_apt get update --error-on=any && return
	if [[ ${DEBIAN_ARCHIVE-} ]]; then
		write_sources "$1" "$DEBIAN_ARCHIVE"
		run_apt get update --error-on=any && return
	fi
	echo "cannot download the lists of Debian suite $1." \
		"If the suite is archived, set DEBIAN_ARCHIVE to the URI of Debian's archive server"
	return 1
}

# list_packages PACKAGE...: prints NAME=VERSION for each package and everything that it depends on.
list_packages() {
	run_apt get install --simulate --no-install-recommends "$@" | sed -n 's/^Inst \([^ ]*\) (\([^ ]*\) .*/\1=\2/p'
}

# unpack_packages DIRECTORY NAME=VERSION...: with /lib merged into /usr/lib.
unpack_packages() {
	local file
	mkdir -p "$1/usr/lib"
	ln -sfn usr/lib "$1/lib"
	(cd "$apt_directory/archives" && run_apt get download "${@:2}")
	for file in "$apt_directory"/archives/*.deb; do
		dpkg-deb --fsys-tarfile "$file" | tar -x -C "$1" --keep-directory-symlink
		rm "$file"
	done
}

# fetch_once DIRECTORY FUNCTION: prints DIRECTORY, which FUNCTION fills on first use.
fetch_once() {
	mkdir -p "${1%/*}"
	exec 9>"$1.lock"
	flock 9
	if [[ ! -e $1/complete ]]; then
		rm -rf "$1"
		mkdir "$1"
		"$2" "$1" >&2
		touch "$1/complete"
	fi
	echo "$1"
}
