# For 'promtool test rules': each rule fires for what it is about, and not for what only resembles it.
rule_files:
  - ../../packaging/rdmatool-alerts.yml
evaluation_interval: 1m

tests:
  - name: a port that goes down or never comes up, but not a spare one, a healthy one or a short outage
    interval: 1m
    input_series:
      - { series: 'rdma_port_state{instance="a",device="d",port="1"}', values: 4x5 1x10 }
      - { series: 'rdma_port_state{instance="a",device="d",port="2"}', values: 1x16 }
      - { series: 'rdma_port_state{instance="a",device="d",port="3"}', values: 4x16 }
      - { series: 'rdma_port_state{instance="a",device="d",port="4"}', values: 4x9 1 4x5 }
      - { series: 'rdma_port_state{instance="a",device="d",port="5"}', values: 1x16 }
      - { series: 'rdma_port_state{instance="a",device="d",ifindex="7",port="1"}', values: 4x5 1x10 }
      - { series: 'rdma_port_spare{instance="a",device="d",port="1"}', values: 0x16 }
      - { series: 'rdma_port_spare{instance="a",device="d",port="2"}', values: 1x16 }
      - { series: 'rdma_port_spare{instance="a",device="d",port="3"}', values: 0x16 }
      - { series: 'rdma_port_spare{instance="a",device="d",port="4"}', values: 0x16 }
      - { series: 'rdma_port_spare{instance="a",device="d",port="5"}', values: 0x16 }
      - { series: 'rdma_port_spare{instance="a",device="d",ifindex="7",port="1"}', values: 0x5 1x10 }
      - { series: 'rdma_port_adapter_info{instance="a",device="d",ifindex="7",port="1",pf="3b"}', values: 1x16 }
    alert_rule_test:
      - eval_time: 10m
        alertname: RdmaPortDown
        exp_alerts:
          - exp_labels: { severity: critical, instance: a, device: d, port: "1" }
            exp_annotations: { summary: "d/1 on a should be active, but is not" }
          - exp_labels: { severity: critical, instance: a, device: d, port: "5" }
            exp_annotations: { summary: "d/5 on a should be active, but is not" }

  - name: a port that is classified as spare after a reboot, but not a representor, a standby port or a real spare
    interval: 2m
    input_series:
      - { series: 'rdma_port_state{instance="a",device="d",port="1"}', values: 4x5 _x5 1x10 }
      - { series: 'rdma_port_spare{instance="a",device="d",port="1"}', values: 0x5 _x5 1x10 }
      - { series: 'rdma_port_use_info{instance="a",device="d",port="1",use="spare"}', values: _x11 1x10 }
      - { series: 'rdma_port_role_info{instance="a",device="d",port="1",role="storage",role_reason="other-subnet"}', values: 1x5 }
      - { series: 'rdma_port_role_info{instance="a",device="d",port="3",role="compute",role_reason="near-gpu"}', values: 1x20 }
      - { series: 'rdma_port_state{instance="a",device="d",port="4"}', values: 4x5 1x15 }
      - { series: 'rdma_port_spare{instance="a",device="d",port="4"}', values: 0x5 1x15 }
      - { series: 'rdma_port_role_info{instance="a",device="d",port="4",role="frontend",role_reason="less-bandwidth"}', values: 1x5 }
      - { series: 'rdma_port_state{instance="a",device="d",port="5"}', values: 4x5 1x15 }
      - { series: 'rdma_port_spare{instance="a",device="d",port="5"}', values: 0x5 1x15 }
      - { series: 'rdma_port_role_info{instance="a",device="d",port="5",role="compute",role_reason="near-gpu"}', values: 1x5 }
      - { series: 'rdma_port_role_info{instance="a",device="d",port="5",role="spare",role_reason="configured"}', values: _x6 1x15 }
      - { series: 'rdma_port_state{instance="a",device="d",port="2"}', values: 4x5 1x15 }
      - { series: 'rdma_port_spare{instance="a",device="d",port="2"}', values: 0x5 1x15 }
      - { series: 'rdma_port_use_info{instance="a",device="d",port="2",use="representor"}', values: _x6 1x15 }
      - { series: 'rdma_port_state{instance="a",device="d",port="3"}', values: 4x5 1x15 }
      - { series: 'rdma_port_spare{instance="a",device="d",port="3"}', values: 0x5 1x15 }
      - { series: 'rdma_port_use_info{instance="a",device="d",port="3",use="standby"}', values: _x6 1x15 }
    alert_rule_test:
      - eval_time: 30m
        alertname: RdmaPortDown
        exp_alerts:
          - exp_labels: { severity: critical, instance: a, device: d, port: "1" }
            exp_annotations: { summary: "d/1 on a should be active, but is not" }

  - name: a port that went down while the exporter's pod was replaced
    interval: 1m
    input_series:
      - { series: 'rdma_port_state{instance="a",pod="old",device="d",port="1"}', values: 4x5 stale }
      - { series: 'rdma_port_state{instance="a",pod="new",device="d",port="1"}', values: _x7 1x10 }
      - { series: 'rdma_port_spare{instance="a",pod="old",device="d",port="1"}', values: 0x5 stale }
      - { series: 'rdma_port_spare{instance="a",pod="new",device="d",port="1"}', values: _x7 0x10 }
    alert_rule_test:
      - eval_time: 12m
        alertname: RdmaPortDown
        exp_alerts:
          - exp_labels: { severity: critical, instance: a, device: d, port: "1" }
            exp_annotations: { summary: "d/1 on a should be active, but is not" }

  - name: an adapter that is lost in a reboot, although another takes its name
    interval: 1m
    input_series:
      - { series: 'rdma_port_info{instance="a",pod="old",device="d0",port="1",pci="3b"}', values: 1x30 stale }
      - { series: 'rdma_port_state{instance="a",pod="old",device="d0",port="1"}', values: 4x30 stale }
      - { series: 'rdma_port_rate_bytes_per_second{instance="a",pod="old",device="d0",port="1"}', values: 5e10x30 stale }
      - { series: 'rdma_port_info{instance="a",pod="old",device="d1",port="1",pci="5e"}', values: 1x30 stale }
      - { series: 'rdma_port_state{instance="a",pod="old",device="d1",port="1"}', values: 4x30 stale }
      - { series: 'rdma_port_rate_bytes_per_second{instance="a",pod="old",device="d1",port="1"}', values: 1e10x30 stale }
      - { series: 'rdma_scrape_collector_success{instance="a",pod="old",collector="ports"}', values: 1x30 stale }
      - { series: 'rdma_port_info{instance="a",pod="new",device="d0",port="1",pci="5e"}', values: _x40 1x30 }
      - { series: 'rdma_port_state{instance="a",pod="new",device="d0",port="1"}', values: _x40 4x30 }
      - { series: 'rdma_port_rate_bytes_per_second{instance="a",pod="new",device="d0",port="1"}', values: _x40 1e10x30 }
      - { series: 'rdma_scrape_collector_success{instance="a",pod="new",collector="ports"}', values: _x40 1x10 stale _x1 1x17 }
    promql_expr_test:
      # It fires from minute 45, through a restart at minute 51, and the slower adapter is no news.
      - expr: count_over_time(ALERTS{alertstate="firing"}[1h])
        eval_time: 60m
        exp_samples:
          - labels: '{alertname="RdmaAdapterGone",alertstate="firing",severity="critical",instance="a",device="d0",pci="3b"}'
            value: 16
    alert_rule_test:
      - eval_time: 60m
        alertname: RdmaAdapterGone
        exp_alerts:
          - exp_labels: { severity: critical, instance: a, device: d0, pci: 3b }
            exp_annotations:
              summary: d0 at 3b has disappeared from a
              description: "'lspci -s 3b' and the kernel's log show whether the card or only its driver is gone."

  - name: a lost adapter, although a VF in another namespace has its name
    interval: 1m
    input_series:
      - { series: 'rdma_scrape_collector_success{instance="a",collector="ports"}', values: 1x60 }
      - { series: 'rdma_scrape_collector_success{instance="b",collector="ports"}', values: 1x60 }
      - { series: 'rdma_port_info{instance="a",device="d",port="1",pci="01"}', values: 1x30 stale }
      - { series: 'rdma_port_info{instance="b",device="d",port="1",pci="01"}', values: 1x30 stale }
      - { series: 'rdma_port_state{instance="a",device="d",port="1"}', values: 4x30 stale }
      - { series: 'rdma_port_state{instance="b",device="d",port="1"}', values: 4x30 stale }
      - { series: 'rdma_port_rate_bytes_per_second{instance="a",device="d",port="1"}', values: 5e10x30 stale }
      - { series: 'rdma_port_rate_bytes_per_second{instance="b",device="d",port="1"}', values: 5e10x30 stale }
      - { series: 'rdma_device_elsewhere{instance="a",device="d"}', values: 1x60 }
      - { series: 'rdma_port_info{instance="b",device="d",ifindex="7",port="1",pci="02"}', values: 1x60 }
      - { series: 'rdma_port_state{instance="b",device="d",ifindex="7",port="1"}', values: 4x60 }
      - { series: 'rdma_port_rate_bytes_per_second{instance="b",device="d",ifindex="7",port="1"}', values: 5e10x60 }
      - { series: 'rdma_port_adapter_info{instance="b",device="d",ifindex="7",port="1",pf="e"}', values: 1x60 }
    promql_expr_test:
      - expr: count by (instance, pci) (ALERTS{alertname="RdmaAdapterGone",alertstate="firing"})
        eval_time: 60m
        exp_samples:
          - { labels: '{instance="a",pci="01"}', value: 1 }
          - { labels: '{instance="b",pci="01"}', value: 1 }

  - name: no lost adapter for a VF, a spare, one that joins a bond or a pod, a silent host or a failing collector
    interval: 1m
    input_series:
      - { series: 'rdma_scrape_collector_success{instance="a",collector="ports"}', values: 1x60 }
      - { series: 'rdma_port_info{instance="a",device="vf",port="1",pci="01"}', values: 1x30 stale }
      - { series: 'rdma_port_state{instance="a",device="vf",port="1"}', values: 4x30 stale }
      - { series: 'rdma_port_rate_bytes_per_second{instance="a",device="vf",port="1"}', values: 5e10x30 stale }
      - { series: 'rdma_port_adapter_info{instance="a",device="vf",port="1",pf="d"}', values: 1x30 stale }
      - { series: 'rdma_port_info{instance="a",device="spare",port="1",pci="02"}', values: 1x30 stale }
      - { series: 'rdma_port_state{instance="a",device="spare",port="1"}', values: 1x30 stale }
      - { series: 'rdma_port_rate_bytes_per_second{instance="a",device="spare",port="1"}', values: 5e10x30 stale }
      - { series: 'rdma_port_info{instance="a",device="member",port="1",pci="03"}', values: 1x2 stale }
      - { series: 'rdma_port_state{instance="a",device="member",port="1"}', values: 4x2 stale }
      - { series: 'rdma_port_rate_bytes_per_second{instance="a",device="member",port="1"}', values: 5e10x2 stale }
      - { series: 'rdma_port_info{instance="a",device="lent",port="1",pci="04"}', values: 1x30 stale }
      - { series: 'rdma_port_state{instance="a",device="lent",port="1"}', values: 4x30 stale }
      - { series: 'rdma_port_rate_bytes_per_second{instance="a",device="lent",port="1"}', values: 5e10x30 stale }
      - { series: 'rdma_device_elsewhere{instance="a",device="lent"}', values: _x31 1x29 }
      - { series: 'rdma_scrape_collector_success{instance="silent",collector="ports"}', values: 1x30 stale }
      - { series: 'rdma_port_info{instance="silent",device="d",port="1",pci="01"}', values: 1x30 stale }
      - { series: 'rdma_port_state{instance="silent",device="d",port="1"}', values: 4x30 stale }
      - { series: 'rdma_port_rate_bytes_per_second{instance="silent",device="d",port="1"}', values: 5e10x30 stale }
      - { series: 'rdma_scrape_collector_success{instance="failing",collector="ports"}', values: 1x30 0x29 }
      - { series: 'rdma_port_info{instance="failing",device="d",port="1",pci="01"}', values: 1x30 stale }
      - { series: 'rdma_port_state{instance="failing",device="d",port="1"}', values: 4x30 stale }
      - { series: 'rdma_port_rate_bytes_per_second{instance="failing",device="d",port="1"}', values: 5e10x30 stale }
    promql_expr_test:
      - { expr: 'count_over_time(ALERTS{alertname="RdmaAdapterGone"}[1h])', eval_time: 60m, exp_samples: [] }

  - name: a link that comes back slower under a new pod, but not one whose placeholder was faster
    interval: 1m
    input_series:
      - { series: 'rdma_port_info{instance="a",pod="old",device="d0",port="1",pci="3b"}', values: 1x10 stale }
      - { series: 'rdma_port_state{instance="a",pod="old",device="d0",port="1"}', values: 4x10 stale }
      - { series: 'rdma_port_rate_bytes_per_second{instance="a",pod="old",device="d0",port="1"}', values: 5e10x10 stale }
      - { series: 'rdma_port_info{instance="a",pod="new",device="d0",port="1",pci="3b"}', values: _x12 1x20 }
      - { series: 'rdma_port_state{instance="a",pod="new",device="d0",port="1"}', values: _x12 4x20 }
      - { series: 'rdma_port_rate_bytes_per_second{instance="a",pod="new",device="d0",port="1"}', values: _x12 25e9x20 }
      - { series: 'rdma_port_info{instance="a",device="d1",port="1",pci="5e"}', values: 1x30 }
      - { series: 'rdma_port_state{instance="a",device="d1",port="1"}', values: 1x10 4x20 }
      - { series: 'rdma_port_rate_bytes_per_second{instance="a",device="d1",port="1"}', values: 5e9x10 3e9x20 }
    alert_rule_test:
      - eval_time: 25m
        alertname: RdmaLinkSlower
        exp_alerts:
          - exp_labels: { severity: warning, instance: a, device: d0, port: "1", pci: 3b }
            exp_annotations: { summary: "d0/1 on a has come back slower, at 200Gb/s" }

  - name: a rail at under half the speed of the others, but not one at half or a front end
    interval: 1m
    input_series:
      - { series: 'rdma_port_info{instance="a",device="d0",port="1",pci="00"}', values: 1x12 }
      - { series: 'rdma_port_state{instance="a",device="d0",port="1"}', values: 4x12 }
      - { series: 'rdma_port_rate_bytes_per_second{instance="a",device="d0",port="1"}', values: 5e10x12 }
      - { series: 'rdma_port_role_info{instance="a",device="d0",port="1",role="compute"}', values: 1x12 }
      - { series: 'rdma_port_info{instance="a",device="d1",port="1",pci="01"}', values: 1x12 }
      - { series: 'rdma_port_state{instance="a",device="d1",port="1"}', values: 4x12 }
      - { series: 'rdma_port_rate_bytes_per_second{instance="a",device="d1",port="1"}', values: 1.25e9x12 }
      - { series: 'rdma_port_role_info{instance="a",device="d1",port="1",role="compute"}', values: 1x12 }
      - { series: 'rdma_port_info{instance="a",device="d2",port="1",pci="02"}', values: 1x12 }
      - { series: 'rdma_port_state{instance="a",device="d2",port="1"}', values: 4x12 }
      - { series: 'rdma_port_rate_bytes_per_second{instance="a",device="d2",port="1"}', values: 2.5e10x12 }
      - { series: 'rdma_port_role_info{instance="a",device="d2",port="1",role="compute"}', values: 1x12 }
      - { series: 'rdma_port_info{instance="a",device="d3",port="1",pci="03"}', values: 1x12 }
      - { series: 'rdma_port_state{instance="a",device="d3",port="1"}', values: 4x12 }
      - { series: 'rdma_port_rate_bytes_per_second{instance="a",device="d3",port="1"}', values: 1.25e9x12 }
      - { series: 'rdma_port_role_info{instance="a",device="d3",port="1",role="frontend"}', values: 1x12 }
    alert_rule_test:
      - eval_time: 10m
        alertname: RdmaRailSlow
        exp_alerts:
          - exp_labels: { severity: critical, instance: a, device: d1, port: "1", pci: "01" }
            exp_annotations: { summary: "d1/1 on a runs at 10Gb/s, under half the speed of the other rails" }

  - name: an unresponsive device, across a restart, but not one that was slow once
    interval: 1m
    input_series:
      - { series: 'rdma_device_unresponsive{instance="a",pod="old",device="d0"}', values: 1x3 stale }
      - { series: 'rdma_device_unresponsive{instance="a",pod="new",device="d0"}', values: _x5 1x5 }
      - { series: 'rdma_device_unresponsive{instance="a",device="d1"}', values: 0x5 1 0x4 }
    alert_rule_test:
      - eval_time: 6m
        alertname: RdmaDeviceUnresponsive
        exp_alerts:
          - exp_labels: { severity: critical, instance: a, device: d0 }
            exp_annotations:
              summary: d0 on a does not respond
              description: "A read is stuck in its driver. The kernel's log may name the firmware command."

  - name: a PCIe downgrade, across a restart, but not again for each VF or for a spare adapter
    interval: 1m
    input_series:
      - { series: 'rdma_port_pcie_downgraded{instance="a",pod="old",device="d",port="1"}', values: 1x10 stale }
      - { series: 'rdma_port_pcie_downgraded{instance="a",pod="new",device="d",port="1"}', values: _x12 1x10 }
      - { series: 'rdma_port_pcie_downgraded{instance="a",device="vf",port="1"}', values: 1x20 }
      - { series: 'rdma_port_adapter_info{instance="a",device="vf",port="1",pf="d"}', values: 1x20 }
      - { series: 'rdma_port_pcie_downgraded{instance="a",device="spare",port="1"}', values: 1x20 }
      - { series: 'rdma_port_spare{instance="a",device="spare",port="1"}', values: 1x20 }
      - { series: 'rdma_port_pcie_downgraded{instance="a",device="well",port="1"}', values: 0x20 }
    alert_rule_test:
      - eval_time: 16m
        alertname: RdmaPcieDowngraded
        exp_alerts:
          - exp_labels: { severity: warning, instance: a, device: d }
            exp_annotations:
              summary: A PCIe link of d on a runs below what both its ends can do
              description: "'rdmatool doctor d' names the link."

  - name: a pause storm in either direction, across a restart, but not ordinary pauses or a short burst
    interval: 30s
    input_series:
      - { series: 'rdma_netdev_pause_sent_seconds_total{instance="a",pod="old",device="d",netdev="e",prio="3"}', values: 9000+28x16 stale }
      - { series: 'rdma_netdev_pause_sent_seconds_total{instance="a",pod="new",device="d",netdev="e",prio="3"}', values: _x19 9532+28x10 }
      - { series: 'rdma_netdev_pause_received_seconds_total{instance="b",device="d",netdev="e"}', values: 0+28x30 }
      - { series: 'rdma_netdev_pause_received_seconds_total{instance="busy",device="d",netdev="e"}', values: 0+6x30 }
      - { series: 'rdma_netdev_pause_received_seconds_total{instance="burst",device="d",netdev="e"}', values: 0x14 30+30x3 120x11 }
    alert_rule_test:
      - eval_time: 12m
        alertname: RdmaPauseStorm
        exp_alerts:
          - exp_labels: { severity: critical, instance: a, device: d, netdev: e, prio: "3", direction: sent }
            exp_annotations:
              summary: e on a has sent pauses for over half of the time
              description: "'rdmatool qos d' shows them by priority."
          - exp_labels: { severity: critical, instance: b, device: d, netdev: e, direction: received }
            exp_annotations:
              summary: e on b has received pauses for over half of the time
              description: "'rdmatool qos d' shows them by priority."

  - name: flaps that scrapes see and flaps between them, but not one outage
    interval: 1m
    input_series:
      - { series: 'rdma_port_state{instance="a",device="d",port="1"}', values: 4 1 4 1 4x10 }
      - { series: 'rdma_link_downed_total{instance="a",device="d",port="1"}', values: 0+1x14 }
      - { series: 'rdma_port_state{instance="a",device="d",port="2"}', values: 4x14 }
      - { series: 'rdma_link_downed_total{instance="a",device="d",port="2"}', values: 0x5 4x8 }
      - { series: 'rdma_port_state{instance="a",device="d",port="3"}', values: 4 1 2 4x10 }
      - { series: 'rdma_link_downed_total{instance="a",device="d",port="3"}', values: 7 8x13 }
      - { series: 'rdma_port_state{instance="a",device="d",port="4"}', values: 4 1 4 1 4x10 }
    alert_rule_test:
      - eval_time: 12m
        alertname: RdmaPortFlapping
        exp_alerts:
          - exp_labels: { severity: warning, instance: a, device: d, port: "1" }
            exp_annotations: { summary: d/1 on a keeps going down and up }
          - exp_labels: { severity: warning, instance: a, device: d, port: "2" }
            exp_annotations: { summary: d/2 on a keeps going down and up }
          - exp_labels: { severity: warning, instance: a, device: d, port: "4" }
            exp_annotations: { summary: d/4 on a keeps going down and up }

  - name: errors that keep rising, but not old ones, one burst or a reset
    interval: 1m
    input_series:
      - { series: 'rdma_port_errors_total{instance="a",device="d",port="1",counter="symbol_error"}', values: 0+2x30 }
      - { series: 'rdma_port_errors_total{instance="a",device="d",port="1",counter="old"}', values: 900x30 }
      - { series: 'rdma_port_errors_total{instance="a",device="d",port="1",counter="burst"}', values: 0x17 500x12 }
      - { series: 'rdma_port_errors_total{instance="a",device="d",port="1",counter="reset"}', values: 900x3 0x26 }
    alert_rule_test:
      - eval_time: 20m
        alertname: RdmaErrorsRising
        exp_alerts:
          - exp_labels: { severity: warning, instance: a, device: d, port: "1", counter: symbol_error }
            exp_annotations: { summary: symbol_error keeps rising on d/1 of a }

  - name: a saturated counter that needs a reset, but no other
    interval: 1m
    input_series:
      - { series: 'rdma_port_saturated{instance="a",device="d",port="1",counter="symbol_error"}', values: 1x20 }
      - { series: 'rdma_port_needs_reset{instance="a",device="d",port="1",counter="symbol_error"}', values: 1x20 }
      - { series: 'rdma_port_saturated{instance="a",device="d",port="1",counter="port_xmit_wait"}', values: 1x20 }
    alert_rule_test:
      - eval_time: 16m
        alertname: RdmaCounterSaturated
        exp_alerts:
          - exp_labels: { severity: warning, instance: a, device: d, port: "1", counter: symbol_error }
            exp_annotations:
              summary: symbol_error is stuck at its maximum on d/1 of a
              description: It hides new events until it is reset, as with perfquery -R.

  - name: QPs that stay in error, but not those that pass through it
    interval: 1m
    input_series:
      - { series: 'rdma_qps{instance="a",device="d",port="1",type="RC",state="ERR"}', values: 2x15 }
      - { series: 'rdma_qps{instance="a",device="d",port="1",type="UD",state="SQE"}', values: 1x15 }
      - { series: 'rdma_qps{instance="a",device="d",port="1",type="RC",state="RTS"}', values: 50x15 }
      - { series: 'rdma_qps{instance="a",device="d",port="2",type="RC",state="ERR"}', values: 5 stale _x8 5x5 }
    alert_rule_test:
      - eval_time: 12m
        alertname: RdmaQpsInError
        exp_alerts:
          - exp_labels: { severity: warning, instance: a, device: d, port: "1" }
            exp_annotations:
              summary: 3 QPs stay in error on d of a
              description: "'rdmatool res show qp state err,sqe' names their owners."

  - name: a leak, but not a job that starts, jobs that come and go, or a crawl
    interval: 5m
    input_series:
      - { series: 'rdma_resources{instance="a",device="d",kind="mr"}', values: 10+20x40 }
      - { series: 'rdma_resources{instance="a",device="d",kind="qp"}', values: 10x19 5000x20 }
      - { series: 'rdma_resources{instance="a",device="d",kind="cq"}', values: 0+200x9 0+200x9 0+200x9 0+200x9 }
      - { series: 'rdma_resources{instance="a",device="d",kind="pd"}', values: 10+1x40 }
    alert_rule_test:
      - eval_time: 3h
        alertname: RdmaResourcesGrowing
        exp_alerts:
          - exp_labels: { severity: warning, instance: a, device: d, kind: mr }
            exp_annotations:
              summary: The number of mr objects grows steadily on d of a
              description: "'rdmatool capture' and, later, 'rdmatool diff' show who is leaking."

  - name: memlock nearly used
    interval: 1m
    input_series:
      - { series: 'rdma_owner_memlock_used_ratio{instance="a",owner="trainer"}', values: 0.95x10 }
      - { series: 'rdma_owner_memlock_used_ratio{instance="a",owner="modest"}', values: 0.5x10 }
    alert_rule_test:
      - eval_time: 6m
        alertname: RdmaMemlockNearlyUsed
        exp_alerts:
          - exp_labels: { severity: warning, instance: a, owner: trainer }
            exp_annotations: { summary: trainer on a has pinned 95% of its memlock limit }

  - name: a collector that keeps failing, but not one that failed once or a host that never had RDMA
    interval: 1m
    input_series:
      - { series: 'rdma_scrape_collector_success{instance="a",collector="qps"}', values: 0x20 }
      - { series: 'rdma_scrape_collector_success{instance="a",collector="mrs"}', values: 1x15 0 1x3 }
      - { series: 'rdma_scrape_collector_success{instance="none",collector="qps"}', values: 0x20 }
      - { series: 'rdma_scrape_collector_success{instance="had",collector="qps"}', values: 1 0x19 }
    alert_rule_test:
      - eval_time: 17m
        alertname: RdmaCollectorFailing
        exp_alerts:
          - exp_labels: { severity: warning, instance: had, collector: qps }
            exp_annotations:
              summary: The collector qps cannot read every device of had
              description: "The exporter's log, or 'rdmatool metrics >/dev/null', says why."
          - exp_labels: { severity: warning, instance: a, collector: qps }
            exp_annotations:
              summary: The collector qps cannot read every device of a
              description: "The exporter's log, or 'rdmatool metrics >/dev/null', says why."
