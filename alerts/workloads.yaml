# A workload's life from pending to stopped. These alerts go to its owner and never page.
# Those that blocked.yaml explains are left to its alerts. keep_firing_for carries a firing alert
# across a restart of dwx.
groups:
  - name: dwx-workloads
    rules:
      - alert: DwxWorkloadPending
        expr: |
          workload:dwx_workload_info:max
          and on (cluster, namespace, kind, workload) dwx_workload_phase{phase="pending"}
          unless on (cluster, namespace, kind, workload) workload:dwx_workload_blocked:max
        for: 30m
        keep_firing_for: 5m
        labels:
          severity: warning
        annotations:
          summary: A workload does not start.
          description: >-
            {{ $labels.kind }} {{ $labels.namespace }}/{{ $labels.workload }} of {{ $labels.owner }} is still
            pending: none of its pods runs.
          runbook_url: docs/runbooks.md#dwxworkloadpending

      - alert: DwxWorkloadWorkersMissing
        expr: |
          workload:dwx_workload_info:max
          * on (cluster, namespace, kind, workload) group_left ()
          max by (cluster, namespace, kind, workload) (
            dwx_workload_workers_desired - dwx_workload_workers_ready > 0 # threshold: workers
          )
          and on (cluster, namespace, kind, workload) dwx_workload_phase{phase="running"}
          unless on (cluster, namespace, kind, workload) workload:dwx_workload_blocked:max
        for: 30m
        keep_firing_for: 5m
        labels:
          severity: warning
        annotations:
          summary: A workload runs with fewer workers than it asks for.
          description: >-
            {{ $labels.kind }} {{ $labels.namespace }}/{{ $labels.workload }} of {{ $labels.owner }} lacks
            {{ $value }} of its workers.
          runbook_url: docs/runbooks.md#dwxworkloadworkersmissing

      - alert: DwxWorkloadFailed
        # Trials of a tuning run are expected to fail. One that still holds resources has the next alert.
        expr: |
          workload:dwx_workload_info:max
          and on (cluster, namespace, kind, workload) (
            dwx_workload_phase{phase="failed", source!="tuning"}
            or dwx_workload_phase{phase="failed", type="katib"}
          )
          unless on (cluster, namespace, kind, workload) (
            dwx_workload_allocated_cpu_cores > 0
            or dwx_workload_allocated_memory_bytes > 0
            or dwx_workload_allocated_gpus > 0
          )
        for: 5m
        keep_firing_for: 5m
        labels:
          severity: warning
        annotations:
          summary: A workload has failed.
          description: >-
            {{ $labels.kind }} {{ $labels.namespace }}/{{ $labels.workload }} of {{ $labels.owner }} has failed.
          runbook_url: docs/runbooks.md#dwxworkloadfailed

      - alert: DwxWorkloadHoldingResources
        expr: |
          workload:dwx_workload_info:max
          * on (cluster, namespace, kind, workload) group_left (phase)
          topk by (cluster, namespace, kind, workload) (1, dwx_workload_phase{phase=~"succeeded|failed"})
          and on (cluster, namespace, kind, workload) (
            dwx_workload_allocated_cpu_cores > 0
            or dwx_workload_allocated_memory_bytes > 0
            or dwx_workload_allocated_gpus > 0
          )
        for: 30m
        keep_firing_for: 5m
        labels:
          severity: warning
        annotations:
          summary: A finished job still holds resources.
          description: >-
            {{ $labels.kind }} {{ $labels.namespace }}/{{ $labels.workload }} of {{ $labels.owner }} has
            {{ $labels.phase }}, but its pods still hold resources that nobody else can use.
          runbook_url: docs/runbooks.md#dwxworkloadholdingresources

      - alert: DwxWorkloadLongRunning
        # Age counts from creation, so a cluster that was only just admitted or resumed gets a day's grace.
        expr: |
          workload:dwx_workload_info:max{type=~"ray|dask", source!="service", kind!="RayService"}
          * on (cluster, namespace, kind, workload) group_left ()
          max by (cluster, namespace, kind, workload) (
            (time() - dwx_workload_creation_timestamp_seconds) / 86400 > 3 # threshold: days
          )
          * on (cluster, namespace, kind, workload) group_left (stop_url)
          topk by (cluster, namespace, kind, workload) (1, dwx_workload_info)
          and on (cluster, namespace, kind, workload) dwx_workload_phase{phase="running"}
          unless on (cluster, namespace, kind, workload) (
            dwx_workload_expected_until_timestamp_seconds > time()
            or last_over_time(dwx_workload_phase{phase=~"queued|suspended"}[1d])
          )
        for: 15m
        keep_firing_for: 5m
        labels:
          severity: info
          stop_url: "" # An empty value drops the label. The annotation below still sees it.
        annotations:
          summary: A cluster has been running for days.
          description: >-
            {{ $labels.kind }} {{ $labels.namespace }}/{{ $labels.workload }} of {{ $labels.owner }} is
            {{ printf "%.1f" $value }} days old and still runs. Stop it{{ with $labels.stop_url }} at
            {{ . }} {{ else }}, {{ end }}or annotate it with dwx/expected-until.
          runbook_url: docs/runbooks.md#dwxworkloadlongrunning

      - alert: DwxWorkloadStuckStopping
        expr: |
          workload:dwx_workload_info:max
          and on (cluster, namespace, kind, workload) dwx_workload_phase{phase="stopping"}
          unless on (cluster, namespace, kind, workload) (
            dwx_workload_pod_info and on (cluster, node) dwx_node_state{state="failed"}
          )
        for: 15m
        keep_firing_for: 5m
        labels:
          severity: warning
        annotations:
          summary: A workload does not finish stopping.
          description: >-
            {{ $labels.kind }} {{ $labels.namespace }}/{{ $labels.workload }} of {{ $labels.owner }} is still
            stopping. A finalizer usually holds it.
          runbook_url: docs/runbooks.md#dwxworkloadstuckstopping
