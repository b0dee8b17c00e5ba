apiVersion: monitoring.coreos.com/v1
kind: PodMonitor
metadata:
  name: rdmatool
  labels:
    app.kubernetes.io/name: rdmatool
spec:
  selector:
    matchLabels:
      app.kubernetes.io/name: rdmatool
  podMetricsEndpoints:
    - port: metrics
      interval: 30s
      # The scrape that finds a device stuck waits for the exporter's I/O timeout of 10 seconds.
      scrapeTimeout: 25s
      honorLabels: true
      # A series belongs to the node, so it goes on when the exporter's pod is replaced. The labels
      # namespace and pod are left to the pods that own RDMA resources.
      relabelings:
        - action: replace
          sourceLabels: [__meta_kubernetes_pod_node_name]
          targetLabel: instance
        - action: replace
          replacement: rdmatool
          targetLabel: job
        - action: labeldrop
          regex: namespace|pod|container|endpoint
