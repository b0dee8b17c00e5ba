# Prometheus alert rules for rdmatool-exporter and 'rdmatool metrics'. Name this file in rule_files.
groups:
  - name: rdmatool
    rules:
      # A port that has not been active for a week, such as one without a cable, is not news.
      - alert: RdmaPortDown
        expr: rdma_port_state != 4 and max_over_time(rdma_port_state[7d]) >= 4
        for: 2m
        labels:
          severity: critical
        annotations:
          summary: "{{ $labels.device }}/{{ $labels.port }} on {{ $labels.instance }} is no longer active"

      # link_downed also sees the flaps that fall between two scrapes.
      - alert: RdmaPortFlapping
        expr: changes(rdma_port_state[15m]) >= 4 or increase(rdma_link_downed_total[15m]) >= 3
        labels:
          severity: warning
        annotations:
          summary: "{{ $labels.device }}/{{ $labels.port }} on {{ $labels.instance }} keeps going down and up"

      # mlx5's counters of failed completions also rise with the flushes of every disconnect.
      - alert: RdmaErrorsRising
        expr: |
          rate(rdma_port_errors_total{counter!~".*_cqe_error"}[5m]) > 0
          or rate(rdma_port_errors_total{counter="req_cqe_error"}[5m]) > ignoring (counter) group_left rate(rdma_req_cqe_flush_error_total[5m])
          or rate(rdma_port_errors_total{counter="resp_cqe_error"}[5m]) > ignoring (counter) group_left rate(rdma_resp_cqe_flush_error_total[5m])
        for: 15m
        labels:
          severity: warning
        annotations:
          summary: "{{ $labels.counter }} keeps rising on {{ $labels.device }}/{{ $labels.port }} of {{ $labels.instance }}"

      - alert: RdmaCounterSaturated
        expr: rdma_port_saturated == 1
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

      - alert: RdmaCollectorFailing
        expr: rdma_scrape_collector_success == 0
        for: 15m
        labels:
          severity: warning
        annotations:
          summary: "The collector {{ $labels.collector }} cannot read every device of {{ $labels.instance }}"
          description: "The exporter's log, or 'rdmatool metrics >/dev/null', says why."
