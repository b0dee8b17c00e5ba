# A control plane on loopback, with no kubelet: load cluster

# free_ports COUNT
free_ports() {
	/usr/bin/python3 -c 'import socket, sys
servers = [socket.create_server(("127.0.0.1", 0)) for _ in range(int(sys.argv[1]))]
print(*(server.getsockname()[1] for server in servers))' "$1"
}

# start_server COMMAND...: in the background, until stop_servers.
start_server() {
	"$@" &>"$BATS_FILE_TMPDIR/$1.log" 3>&- &
	echo $! >>"$BATS_FILE_TMPDIR/servers"
	disown
}

stop_servers() {
	xargs -r kill -KILL <"$BATS_FILE_TMPDIR/servers" || true
}

is_ready() {
	kubectl get --raw /readyz &>/dev/null
}

# Its keys and its data are in the current directory, and so is kubectl's cache.
start_cluster() {
	local etcd peer api token=$SRANDOM$SRANDOM$SRANDOM
	read -r etcd peer api < <(free_ports 3)
	export KUBECONFIG=$PWD/kubeconfig HOME=$PWD
	echo "$token,tester,tester,system:masters" >tokens
	openssl genrsa -out accounts.key 2048
	cat >"$KUBECONFIG" <<-END
		apiVersion: v1
		kind: Config
		clusters: [{name: test, cluster: {server: 'https://127.0.0.1:$api', certificate-authority: '$PWD/apiserver.crt'}}]
		users: [{name: test, user: {token: '$token'}}]
		contexts: [{name: test, context: {cluster: test, user: test}}]
		current-context: test
	END
	start_server etcd --data-dir etcd --listen-peer-urls "http://127.0.0.1:$peer" \
		--initial-advertise-peer-urls "http://127.0.0.1:$peer" --initial-cluster "default=http://127.0.0.1:$peer" \
		--listen-client-urls "http://127.0.0.1:$etcd" --advertise-client-urls "http://127.0.0.1:$etcd"
	start_server kube-apiserver --etcd-servers "http://127.0.0.1:$etcd" --cert-dir "$PWD" \
		--bind-address 127.0.0.1 --advertise-address 127.0.0.1 --secure-port "$api" --endpoint-reconciler-type none \
		--token-auth-file tokens --authorization-mode RBAC --allow-privileged --service-cluster-ip-range 192.0.2.0/24 \
		--service-account-issuer test --service-account-key-file accounts.key --service-account-signing-key-file accounts.key
	WAIT_TIMEOUT=180 wait_until is_ready || fail "$(tail etcd.log kube-apiserver.log)"
	start_server kube-controller-manager --kubeconfig "$KUBECONFIG" --secure-port 0 --leader-elect=false \
		--controllers daemonset-controller,serviceaccount-controller
	start_server kube-scheduler --kubeconfig "$KUBECONFIG" --secure-port 0 --leader-elect=false
}

# add_node NAME OS TAINTS
add_node() {
	kubectl create -f - <<-END
		apiVersion: v1
		kind: Node
		metadata: {name: $1, labels: {kubernetes.io/os: $2}}
		spec: {taints: [$3]}
		status: {allocatable: {cpu: 1, memory: 1Gi, pods: 10}}
	END
}
