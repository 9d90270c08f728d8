# What the alerts join on. Each is safe on the "one" side of a join: replicas that disagree for a
# moment, say about a new owner, still give one series for each workload.
groups:
  - name: dwx-recording
    rules:
      - record: workload:dwx_workload_info:max
        expr: |
          topk by (cluster, namespace, kind, workload) (1,
            max by (cluster, namespace, kind, workload, type, owner, source, team, queue) (dwx_workload_info)
          )
