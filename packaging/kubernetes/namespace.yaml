apiVersion: v1
kind: Namespace
metadata:
  name: rdmatool
  labels:
    # No lower level of Pod Security admits a pod into the host's namespaces.
    pod-security.kubernetes.io/enforce: privileged
    pod-security.kubernetes.io/audit: privileged
    pod-security.kubernetes.io/warn: privileged
