# 'make prometheusrule' writes this file from packaging/rdmatool-alerts.yml. Edit that one.
apiVersion: monitoring.coreos.com/v1
kind: PrometheusRule
metadata:
  name: rdmatool
  labels:
    app.kubernetes.io/name: rdmatool
spec:
  groups:
    - name: rdmatool
      rules:
        # What each port of a physical function runs at. A port that is down has only a placeholder for a
        # speed, and VFs come and go with pods. Names shift when an adapter is lost; PCI addresses do not.
        - record: rdma_port:active_rate:bytes_per_second
          expr: |
            max without (pod) (last_over_time(rdma_port_rate_bytes_per_second[3m]) and last_over_time(rdma_port_state[3m]) >= 4)
            * on (instance, device, ifindex, port) group_left (pci)
            topk by (instance, device, ifindex, port) (1, last_over_time(rdma_port_info{pci!=""}[3m]))
            unless on (instance, device, ifindex) last_over_time(rdma_port_adapter_info{pf!=""}[3m])

        # How many devices in other network namespaces had an adapter's name while it was present.
        - record: rdma_device:namesakes:count
          expr: |
            max by (instance, device) (rdma_device_elsewhere and on (instance, device) rdma_port_info)
            or 0 * max by (instance, device) (rdma_port_info)

        # rdma_port_spare comes from the role rule, which has no history: a lone rail or a storage port that
        # stays down after a reboot may be classified as spare. A VF's port and its representor go down with a
        # pod, and a bond's member does at a failover.
        - alert: RdmaPortDown
          expr: |
            max without (pod) (last_over_time(rdma_port_state[3m])) != 4
            and (
              max without (pod) (last_over_time(rdma_port_spare[3m])) == 0
              or max without (pod, role, role_reason) (max_over_time(rdma_port_role_info{role=~"compute|storage"}[7d]))
              unless on (instance, device, ifindex, port) last_over_time(rdma_port_role_info{role="spare", role_reason="configured"}[3m])
              unless on (instance, device, ifindex) last_over_time(rdma_port_adapter_info{pf!=""}[3m])
              unless on (instance, device, ifindex, port) last_over_time(rdma_port_use_info{use=~"representor|plane|standby"}[3m])
            )
          for: 2m
          labels:
            severity: critical
          annotations:
            summary: "{{ $labels.device }}/{{ $labels.port }} on {{ $labels.instance }} should be active, but is not"

        # An adapter must have been active for a while, since one that joins a bond vanishes during boot.
        # A host that is silent, or that cannot read all of its ports, proves nothing.
        - alert: RdmaAdapterGone
          expr: |
            max without (port) (count_over_time(rdma_port:active_rate:bytes_per_second[1d:5m])) > 3
            unless on (instance, pci) last_over_time(rdma_port_info[3m])
            unless on (instance, device) last_over_time(rdma_device_elsewhere[3m]) > on (instance, device) group_left last_over_time(rdma_device:namesakes:count[1d])
            and on (instance) min_over_time(rdma_scrape_collector_success{collector="ports"}[3m]) == 1
          for: 5m
          labels:
            severity: critical
          annotations:
            summary: "{{ $labels.device }} at {{ $labels.pci }} has disappeared from {{ $labels.instance }}"
            description: "'lspci -s {{ $labels.pci }}' and the kernel's log show whether the card or only its driver is gone."

        - alert: RdmaLinkSlower
          expr: |
            8 * rdma_port:active_rate:bytes_per_second
            < ignoring (device, ifindex) group_left 8 * max without (device, ifindex) (max_over_time(rdma_port:active_rate:bytes_per_second[7d]))
          for: 5m
          labels:
            severity: warning
          annotations:
            summary: "{{ $labels.device }}/{{ $labels.port }} on {{ $labels.instance }} has come back slower, at {{ $value | humanize }}b/s"

        # The threshold is that of 'rdmatool doctor'.
        - alert: RdmaRailSlow
          expr: |
            8 * rdma_port:active_rate:bytes_per_second
            < on (instance) group_left 4 * max by (instance) (
              rdma_port:active_rate:bytes_per_second and on (instance, device, ifindex, port) last_over_time(rdma_port_role_info{role="compute"}[3m])
            )
            and on (instance, device, ifindex, port) last_over_time(rdma_port_role_info{role="compute"}[3m])
          for: 5m
          labels:
            severity: critical
          annotations:
            summary: "{{ $labels.device }}/{{ $labels.port }} on {{ $labels.instance }} runs at {{ $value | humanize }}b/s, under half the speed of the other rails"

        - alert: RdmaDeviceUnresponsive
          expr: max without (pod) (last_over_time(rdma_device_unresponsive[3m])) == 1
          for: 5m
          labels:
            severity: critical
          annotations:
            summary: "{{ $labels.device }} on {{ $labels.instance }} does not respond"
            description: "A read is stuck in its driver. The kernel's log may name the firmware command."

        - alert: RdmaPcieDowngraded
          expr: |
            max without (pod, port) (last_over_time(rdma_port_pcie_downgraded[3m]) unless last_over_time(rdma_port_spare[3m]) == 1) == 1
            unless on (instance, device, ifindex) last_over_time(rdma_port_role_info{role=~"spare|nvlink"}[3m])
            unless on (instance, device, ifindex) last_over_time(rdma_port_adapter_info{pf!=""}[3m])
          for: 15m
          labels:
            severity: warning
          annotations:
            summary: "A PCIe link of {{ $labels.device }} on {{ $labels.instance }} runs below what both its ends can do"
            description: "'rdmatool doctor {{ $labels.device }}' names the link."

        # Some pausing is normal on a lossless network. The threshold is that of 'rdmatool doctor'.
        - alert: RdmaPauseStorm
          expr: |
            label_replace(sum without (pod) (rate(rdma_netdev_pause_sent_seconds_total[5m])), "direction", "sent", "", "") > 0.5
            or label_replace(sum without (pod) (rate(rdma_netdev_pause_received_seconds_total[5m])), "direction", "received", "", "") > 0.5
          for: 5m
          labels:
            severity: critical
          annotations:
            summary: "{{ $labels.netdev }} on {{ $labels.instance }} has {{ $labels.direction }} pauses for over half of the time"
            description: "'rdmatool qos {{ $labels.device }}' shows them by priority."

        # link_downed also sees the flaps that fall between two scrapes.
        - alert: RdmaPortFlapping
          expr: changes(rdma_port_state[15m]) >= 4 or increase(rdma_link_downed_total[15m]) >= 3
          labels:
            severity: warning
          annotations:
            summary: "{{ $labels.device }}/{{ $labels.port }} on {{ $labels.instance }} keeps going down and up"

        # rdma_port_errors_total excludes flushes.
        - alert: RdmaErrorsRising
          expr: rate(rdma_port_errors_total[5m]) > 0
          for: 15m
          labels:
            severity: warning
          annotations:
            summary: "{{ $labels.counter }} keeps rising on {{ $labels.device }}/{{ $labels.port }} of {{ $labels.instance }}"

        - alert: RdmaCounterSaturated
          expr: rdma_port_needs_reset == 1
          for: 15m
          labels:
            severity: warning
          annotations:
            summary: "{{ $labels.counter }} is stuck at its maximum on {{ $labels.device }}/{{ $labels.port }} of {{ $labels.instance }}"
            description: "It hides new events until it is reset, as with perfquery -R."

        # A QP passes through ERR when its connection ends.
        - alert: RdmaQpsInError
          expr: sum without (type, state) (rdma_qps{state=~"ERR|SQE"}) > 0
          for: 10m
          labels:
            severity: warning
          annotations:
            summary: "{{ $value }} QPs stay in error on {{ $labels.device }} of {{ $labels.instance }}"
            description: "'rdmatool res show qp state err,sqe' names their owners."

        # A job that starts is one step. A leak raises the floor in one half hour after another.
        - alert: RdmaResourcesGrowing
          expr: |
            rdma_resources - rdma_resources offset 2h > 100
            and min_over_time(rdma_resources[30m]) > min_over_time(rdma_resources[30m] offset 30m)
            and min_over_time(rdma_resources[30m] offset 30m) > min_over_time(rdma_resources[30m] offset 1h)
            and min_over_time(rdma_resources[30m] offset 1h) > min_over_time(rdma_resources[30m] offset 90m)
          for: 30m
          labels:
            severity: warning
          annotations:
            summary: "The number of {{ $labels.kind }} objects grows steadily on {{ $labels.device }} of {{ $labels.instance }}"
            description: "'rdmatool capture' and, later, 'rdmatool diff' show who is leaking."

        # Needs --by.
        - alert: RdmaMemlockNearlyUsed
          expr: rdma_owner_memlock_used_ratio > 0.9
          for: 5m
          labels:
            severity: warning
          annotations:
            summary: "{{ $labels.owner }} on {{ $labels.instance }} has pinned {{ $value | humanizePercentage }} of its memlock limit"

        # On a host without RDMA, such as some nodes of a DaemonSet, every collector fails and always has.
        - alert: RdmaCollectorFailing
          expr: |
            rdma_scrape_collector_success == 0
            and on (instance) max_over_time(rdma_scrape_collector_success[7d]) == 1
          for: 15m
          labels:
            severity: warning
          annotations:
            summary: "The collector {{ $labels.collector }} cannot read every device of {{ $labels.instance }}"
            description: "The exporter's log, or 'rdmatool metrics >/dev/null', says why."
