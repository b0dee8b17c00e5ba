# docs/clusters.md explains why each privilege is needed, and which can be removed.
apiVersion: apps/v1
kind: DaemonSet
metadata:
  name: rdmatool
  labels:
    app.kubernetes.io/name: rdmatool
spec:
  selector:
    matchLabels:
      app.kubernetes.io/name: rdmatool
  updateStrategy:
    rollingUpdate:
      maxUnavailable: 10%
  template:
    metadata:
      labels:
        app.kubernetes.io/name: rdmatool
    spec:
      # Not a label for RDMA: a node would lose it with its adapter, and the exporter with it.
      nodeSelector:
        kubernetes.io/os: linux
      # GPU nodes are tainted, and so are the nodes that were found to be unhealthy.
      tolerations:
        - operator: Exists
      hostPID: true
      hostNetwork: true
      automountServiceAccountToken: false
      enableServiceLinks: false
      terminationGracePeriodSeconds: 5
      containers:
        - name: exporter
          image: rdmatool
          command: [rdmatool-exporter]
          # Port 9879 of the node's own address, and not of those on the RDMA fabric.
          args: [--listen, $(POD_IP), --all-netns, --by, job]
          env:
            - name: POD_IP
              valueFrom:
                fieldRef:
                  fieldPath: status.podIP
          ports:
            - name: metrics
              containerPort: 9879
          # /healthz reads no device, so a stuck adapter is reported and restarts nothing.
          readinessProbe:
            httpGet: {path: /healthz, port: metrics}
            timeoutSeconds: 5
          livenessProbe:
            httpGet: {path: /healthz, port: metrics}
            timeoutSeconds: 5
            periodSeconds: 30
          # There is no limit on the CPU, since throttling would make scrapes late.
          resources:
            requests: {cpu: 10m, memory: 32Mi}
            limits: {memory: 256Mi}
          securityContext:
            # Kubernetes gives added capabilities only to root.
            runAsUser: 0
            capabilities:
              drop: [ALL]
              add: [SYS_ADMIN, SYS_PTRACE, DAC_READ_SEARCH]
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            seccompProfile: {type: RuntimeDefault}
            # The runtimes' own profile and type deny access to the host's processes.
            appArmorProfile: {type: Unconfined}
            seLinuxOptions: {type: spc_t}
          volumeMounts:
            - name: pods
              mountPath: /host/var/log/pods
              readOnly: true
            - name: netns
              mountPath: /run/netns
              readOnly: true
              mountPropagation: HostToContainer
            # For 'kubectl exec ... rdmatool capture -'.
            - name: tmp
              mountPath: /tmp
      volumes:
        - name: pods
          hostPath: {path: /var/log/pods, type: Directory}
        - name: netns
          hostPath: {path: /run/netns, type: DirectoryOrCreate}
        - name: tmp
          emptyDir: {}
