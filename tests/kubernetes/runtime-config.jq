# Makes an OCI runtime configuration of a pod's spec, as a kubelet and its runtime would. It fails on
# any key that it does not know, so a privilege cannot enter a manifest without entering the tests.
#
# $image is the image's configuration, $seccomp is CRI-O's default profile, and $rootfs is the
# unpacked image. $address is the pod's, and $cgroup is the container's.

def only($known): (keys - $known) as $unknown
	| if $unknown == [] then . else error("unknown to runtime-config.jq: \($unknown)") end;

def bytes: capture("^(?<count>[0-9]+)Mi$").count | tonumber * 1048576;

def all_capabilities: "CHOWN DAC_OVERRIDE DAC_READ_SEARCH FOWNER FSETID KILL SETGID SETUID SETPCAP
	LINUX_IMMUTABLE NET_BIND_SERVICE NET_BROADCAST NET_ADMIN NET_RAW IPC_LOCK IPC_OWNER SYS_MODULE
	SYS_RAWIO SYS_CHROOT SYS_PTRACE SYS_PACCT SYS_ADMIN SYS_BOOT SYS_NICE SYS_RESOURCE SYS_TIME
	SYS_TTY_CONFIG MKNOD LEASE AUDIT_WRITE AUDIT_CONTROL SETFCAP MAC_OVERRIDE MAC_ADMIN SYSLOG
	WAKE_ALARM BLOCK_SUSPEND AUDIT_READ PERFMON BPF CHECKPOINT_RESTORE" | [scan("\\w+")];

def capabilities:
	if .privileged then all_capabilities
	elif .capabilities.drop == ["ALL"] then .capabilities.add // []
	else error("the runtime's default capabilities are not dropped") end
	| map("CAP_" + .);

# The profile's rules depend on the architecture and on the capabilities.
def seccomp($capabilities): $seccomp[0] | {
	defaultAction, defaultErrnoRet,
	syscalls: [.syscalls[]
		| select((.includes.caps // []) - $capabilities == [])
		| select((.excludes.caps // []) | . - $capabilities == .)
		| select(.includes.arches // ["amd64"] | any(. == "amd64"))
		| {names, action, args, errnoRet} | with_entries(select(.value))]
};

def environment: map(only(["name", "valueFrom"]) | {
	key: .name,
	value: ({"status.podIP": $address}[.valueFrom.fieldRef.fieldPath] // error("unknown field"))
}) | from_entries;

def mount($type; $destination; $options): {$type, source: $type, $destination, $options};

def volume($volumes): only(["name", "mountPath", "readOnly", "mountPropagation"]) | .name as $name
	| ($volumes[] | select(.name == $name) | only(["name", "hostPath", "emptyDir"])) as $volume
	| if $volume.emptyDir then mount("tmpfs"; .mountPath; []) else {
		type: "bind",
		source: $volume.hostPath.path,
		destination: .mountPath,
		options: ["rbind", if .readOnly then "ro" else "rw" end,
			{None: "rprivate", HostToContainer: "rslave"}[.mountPropagation // "None"]]
	} end;

# The keys after the first line of each list do not change what a container may do. Nor does
# seLinuxOptions here, since the guest has no SELinux.
only(["containers", "volumes", "hostPID", "hostNetwork", "hostIPC",
	"nodeSelector", "tolerations", "automountServiceAccountToken", "enableServiceLinks",
	"terminationGracePeriodSeconds"]) as $pod
| (.containers | if length == 1 then .[0] else error("more than one container") end)
| only(["command", "args", "env", "resources", "securityContext", "volumeMounts",
	"name", "image", "ports", "readinessProbe", "livenessProbe"])
| (.securityContext | only(["privileged", "runAsUser", "capabilities", "allowPrivilegeEscalation",
	"readOnlyRootFilesystem", "seccompProfile", "appArmorProfile",
	"seLinuxOptions"])) as $security
| ($security | capabilities) as $capabilities
| (.env // [] | environment) as $variables
| (if $security.privileged then "rw" else "ro" end) as $mode
| {
	ociVersion: "1.0.2",
	root: {path: $rootfs, readonly: ($security.readOnlyRootFilesystem == true)},
	hostname: (if $pod.hostNetwork then null else "pod" end),
	process: {
		cwd: "/",
		args: ((.command // $image.Cmd) + .args | map(gsub("\\$\\((?<name>\\w+)\\)"; $variables[.name]))),
		env: ($image.Env + ($variables | to_entries | map("\(.key)=\(.value)"))),
		user: {uid: ($security.runAsUser // 0), gid: 0},
		capabilities: {bounding: $capabilities, effective: $capabilities, permitted: $capabilities},
		noNewPrivileges: ($security.allowPrivilegeEscalation == false),
		apparmorProfile: (if $security.privileged or $security.appArmorProfile.type == "Unconfined"
			then null else "runtime-default" end)
	},
	mounts: [
		mount("proc"; "/proc"; ["nosuid", "noexec", "nodev"]),
		mount("tmpfs"; "/dev"; ["nosuid", "mode=755"]),
		mount("sysfs"; "/sys"; ["nosuid", "noexec", "nodev", $mode]),
		mount("cgroup"; "/sys/fs/cgroup"; ["nosuid", "noexec", "nodev", $mode]),
		# A privileged container gets all of the node's devices.
		(select($security.privileged)
			| {type: "bind", source: "/dev/infiniband", destination: "/dev/infiniband", options: ["bind"]}),
		(.volumeMounts[]? | volume($pod.volumes))
	],
	linux: ({
		cgroupsPath: $cgroup,
		rootfsPropagation: "rslave",
		resources: {
			devices: [{allow: ($security.privileged == true), access: "rwm"}],
			memory: {limit: (.resources.limits.memory | if . then bytes else null end)}
		},
		namespaces: [{mount: false, pid: $pod.hostPID, network: $pod.hostNetwork, uts: $pod.hostNetwork,
			ipc: $pod.hostIPC, cgroup: $security.privileged} | to_entries[] | select(.value | not) | {type: .key}],
		seccomp: (if $security.seccompProfile.type == "RuntimeDefault" then seccomp($capabilities) else null end)
	} + if $security.privileged then {} else {
		maskedPaths: ["/proc/acpi", "/proc/kcore", "/proc/keys", "/proc/timer_list", "/sys/firmware"],
		readonlyPaths: ["/proc/bus", "/proc/fs", "/proc/irq", "/proc/sys", "/proc/sysrq-trigger"]
	} end)
}
| del(.. | nulls)
