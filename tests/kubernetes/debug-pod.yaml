# The pod that the 'kubectl debug node' line of docs/clusters.md makes. cluster.bats checks that
# with the real kubectl, and the guest runs it.
spec:
  hostPID: true
  hostNetwork: true
  hostIPC: true
  containers:
    - command: [rdmatool, --all-netns, doctor]
      securityContext: {privileged: true}
      volumeMounts:
        - {name: host-root, mountPath: /host}
  volumes:
    - name: host-root
      hostPath: {path: /}
