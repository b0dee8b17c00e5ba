# Runs the image of 'make image' under crun in the guest, as a pod's spec specifies: load container

VERSION=$(sed -n 's/^version=//p' "$ROOT/configure")
IMAGE=$BUILD/rdmatool-$VERSION-oci.tar
CONTAINER_CGROUP=/kubepods/burstable/pod11111111-2222-3333-4444-555555555555/rdmatool

# install_image: unpacks it into the guest's memory, and configures the guest as a node.
install_image() {
	local apparmor
	cd "$BATS_FILE_TMPDIR" || return
	skopeo copy -q "oci-archive:$IMAGE" oci:layout:test
	skopeo inspect --config oci:layout:test >image.json
	umoci raw unpack --rootless --image layout:test rootfs
	apparmor=$("$ROOT/packaging/fetch-debian" bookworm amd64 apparmor)
	"$apparmor/sbin/apparmor_parser" --config-file /dev/null -M "$apparmor/usr/share/apparmor-features/features" \
		-QKS "$ROOT/tests/kubernetes/runtime-default.apparmor" >profile
	# crun ends the propagation of the mount that holds the image, so the image gets its own.
	guest /boot/sh -ec "mkdir /tmp/rootfs
		mount -t tmpfs none /tmp/rootfs
		cp -a '$PWD/rootfs/.' /tmp/rootfs
		mount --make-rshared /
		mount -t securityfs none /sys/kernel/security
		dd if='$PWD/profile' of=/sys/kernel/security/apparmor/.load bs=1M status=none
		echo +memory >/sys/fs/cgroup/cgroup.subtree_control
		mkdir -p /run/netns /var/log/pods" </dev/null
}

# create_bundle <POD-SPEC: sets $crun to the command that runs it.
create_bundle() {
	local directory
	directory=$(mktemp -d -p "$BATS_FILE_TMPDIR")
	jq -f "$ROOT/tests/kubernetes/runtime-config.jq" --argjson image "$(jq .config "$BATS_FILE_TMPDIR/image.json")" \
		--slurpfile seccomp /usr/share/containers/seccomp.json --arg rootfs /tmp/rootfs \
		--arg address 127.0.0.1 --arg cgroup "$CONTAINER_CGROUP" >"$directory/config.json" || return
	# The guest's root is its initramfs, which pivot_root(2) refuses.
	# shellcheck disable=SC2034 # for the caller
	crun=(crun run --no-pivot --bundle "$directory" rdmatool)
}
