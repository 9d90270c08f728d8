rule_files: [../totals.yaml]

tests:
  - name: replicas count once, owners and clusters stay apart, and slices stay apart from devices
    interval: 1m
    input_series:
      - {series: 'dwx_cluster_up{cluster="east", instance="a"}', values: 1}
      - {series: 'dwx_cluster_up{cluster="east", instance="b"}', values: 0}
      - {series: 'dwx_workload_workers{cluster="east", namespace="ml", workload="v", owner="user-a", source="job", type="ray", instance="a"}', values: 2}
      - {series: 'dwx_workload_workers{cluster="east", namespace="ml", workload="v", owner="user-a", source="job", type="ray", instance="b"}', values: 2}
      - {series: 'dwx_workload_workers{cluster="east", namespace="ml", workload="w", owner="user-a", source="job", type="ray", instance="a"}', values: 3}
      - {series: 'dwx_workload_workers{cluster="east", namespace="ml", workload="x", owner="user-b", source="job", type="ray", instance="a"}', values: 0}
      - {series: 'dwx_workload_workers{cluster="west", namespace="ml", workload="v", owner="user-a", source="job", type="ray"}', values: 7}
      - {series: 'dwx_workload_allocated_gpus{workload="v", resource="nvidia.com/gpu", instance="a"}', values: 4}
      - {series: 'dwx_workload_allocated_gpus{workload="v", resource="nvidia.com/gpu", instance="b"}', values: 4}
      - {series: 'dwx_workload_allocated_gpus{workload="v", resource="nvidia.com/mig-1g.10gb", instance="a"}', values: 1}
    promql_expr_test:
      - expr: owner:dwx_workload_workers:sum + 0
        exp_samples:
          - {labels: '{cluster="east", namespace="ml", owner="user-a", source="job", type="ray", recorded="yes"}', value: 5}
          - {labels: '{cluster="east", namespace="ml", owner="user-b", source="job", type="ray", recorded="yes"}', value: 0}
          - {labels: '{cluster="west", namespace="ml", owner="user-a", source="job", type="ray", recorded="yes"}', value: 7}
      - expr: owner:dwx_workload_allocated_gpus:sum + 0
        exp_samples:
          - {labels: '{resource="nvidia.com/gpu", recorded="yes"}', value: 4}
          - {labels: '{resource="nvidia.com/mig-1g.10gb", recorded="yes"}', value: 1}
      - expr: cluster:dwx_totals:group + 0
        exp_samples: [{labels: '{cluster="east", recorded="yes"}', value: 1}]

  - name: replicas that disagree about the owner, the phase and the reason still count a workload once
    interval: 1m
    input_series:
      - {series: 'dwx_workload_phase{workload="w", owner="user-a", phase="queued", instance="a"}', values: 1}
      - {series: 'dwx_workload_phase{workload="w", owner="user-b", phase="pending", instance="b"}', values: 1}
      - {series: 'dwx_workload_blocked{workload="w", owner="user-a", reason="WaitingForQuota", instance="a"}', values: 1}
      - {series: 'dwx_workload_blocked{workload="w", owner="user-b", reason="ImagePull", instance="b"}', values: 1}
      - {series: 'dwx_workload_allocated_cpu_cores{workload="w", owner="user-a", instance="a"}', values: 2}
      - {series: 'dwx_workload_allocated_cpu_cores{workload="w", owner="user-b", instance="b"}', values: 2}
      - {series: 'dwx_workload_allocated_memory_bytes{workload="w", owner="user-a", instance="a"}', values: 8}
      - {series: 'dwx_workload_allocated_memory_bytes{workload="w", owner="user-b", instance="b"}', values: 8}
      - {series: 'dwx_workload_used_cpu_cores{workload="w", owner="user-a", instance="a"}', values: 0.5}
      - {series: 'dwx_workload_used_cpu_cores{workload="w", owner="user-b", instance="b"}', values: 0.5}
      - {series: 'dwx_workload_used_memory_bytes{workload="w", owner="user-a", instance="a"}', values: 3}
      - {series: 'dwx_workload_used_memory_bytes{workload="w", owner="user-b", instance="b"}', values: 3}
    promql_expr_test:
      - {expr: 'sum(owner:dwx_workload_phase:sum{phase!=""})', exp_samples: [{labels: "{}", value: 1}]}
      - {expr: 'sum(owner:dwx_workload_blocked:sum{reason!=""})', exp_samples: [{labels: "{}", value: 1}]}
      - {expr: "sum(owner:dwx_workload_allocated_cpu_cores:sum)", exp_samples: [{labels: "{}", value: 2}]}
      - {expr: "sum(owner:dwx_workload_allocated_memory_bytes:sum)", exp_samples: [{labels: "{}", value: 8}]}
      - {expr: "sum(owner:dwx_workload_used_cpu_cores:sum)", exp_samples: [{labels: "{}", value: 0.5}]}
      - {expr: "sum(owner:dwx_workload_used_memory_bytes:sum)", exp_samples: [{labels: "{}", value: 3}]}

  - name: dwx is gone at minute 2, and comes back at a new address to a new owner
    interval: 1m
    input_series:
      - {series: 'dwx_workload_workers{workload="w", owner="user-a", instance="old"}', values: 2 2 stale}
      - {series: 'dwx_workload_workers{workload="w", owner="user-b", instance="new"}', values: _ _ _ 2}
    promql_expr_test:
      - {expr: "owner:dwx_workload_workers:sum", eval_time: 2m, exp_samples: []}
      - expr: owner:dwx_workload_workers:sum + 0
        eval_time: 3m
        exp_samples: [{labels: '{owner="user-b", recorded="yes"}', value: 2}]

  - name: GPUs are used or idle only where that is known, and idle only if every replica says so
    interval: 1m
    input_series:
      - {series: 'dwx_workload_allocated_gpus{workload="idle", owner="user-a", instance="a"}', values: 2}
      - {series: 'dwx_workload_allocated_gpus{workload="idle", owner="user-a", instance="b"}', values: 2}
      - {series: 'dwx_workload_idle{workload="idle", instance="a"}', values: 1}
      - {series: 'dwx_workload_idle{workload="idle", instance="b"}', values: 1}
      - {series: 'dwx_workload_allocated_gpus{workload="disputed", owner="user-b"}', values: 4}
      - {series: 'dwx_workload_idle{workload="disputed", instance="a"}', values: 1}
      - {series: 'dwx_workload_idle{workload="disputed", instance="b"}', values: 0}
      - {series: 'workload:dwx_gpu_utilisation:avg{workload="disputed", owner="user-b"}', values: 0.25}
      - {series: 'dwx_workload_allocated_gpus{workload="unknown", owner="user-c"}', values: 8}
    promql_expr_test:
      - expr: owner:dwx_workload_idle_gpus:sum + 0
        exp_samples: [{labels: '{owner="user-a", recorded="yes"}', value: 2}]
      - expr: owner:dwx_workload_used_gpus:sum + 0
        exp_samples: [{labels: '{owner="user-b", recorded="yes"}', value: 1}]

  - name: a pool leaves out what a failed node offers, but not what is requested on it
    interval: 1m
    input_series:
      - {series: 'dwx_node_state{node="lost", pool="a100", state="failed"}', values: 1}
      - {series: 'dwx_node_allocatable_cpu_cores{node="up", pool="a100", instance="a"}', values: 16}
      - {series: 'dwx_node_allocatable_cpu_cores{node="up", pool="a100", instance="b"}', values: 16}
      - {series: 'dwx_node_allocatable_cpu_cores{node="lost", pool="a100"}', values: 16}
      - {series: 'dwx_node_allocatable_cpu_cores{cluster="west", node="lost", pool="a100"}', values: 32}
      - {series: 'dwx_node_allocatable_memory_bytes{node="up", pool="a100"}', values: 64}
      - {series: 'dwx_node_allocatable_memory_bytes{node="lost", pool="a100"}', values: 64}
      - {series: 'dwx_node_allocatable_gpus{node="up", pool="a100", resource="nvidia.com/gpu"}', values: 4}
      - {series: 'dwx_node_allocatable_gpus{node="lost", pool="a100", resource="nvidia.com/gpu"}', values: 4}
      - {series: 'dwx_node_requested_cpu_cores{node="up", pool="a100", instance="a"}', values: 3}
      - {series: 'dwx_node_requested_cpu_cores{node="up", pool="a100", instance="b"}', values: 3}
      - {series: 'dwx_node_requested_cpu_cores{node="lost", pool="a100"}', values: 1}
      - {series: 'dwx_node_requested_memory_bytes{node="up", pool="a100"}', values: 12}
      - {series: 'dwx_node_requested_gpus{node="up", pool="a100", resource="nvidia.com/gpu"}', values: 2}
      - {series: 'dwx_node_used_cpu_cores{node="up", pool="a100"}', values: 1.5}
      - {series: 'dwx_node_used_memory_bytes{node="up", pool="a100"}', values: 6}
    promql_expr_test:
      - expr: pool:dwx_node_allocatable_cpu_cores:sum + 0
        exp_samples:
          - {labels: '{pool="a100", recorded="yes"}', value: 16}
          - {labels: '{cluster="west", pool="a100", recorded="yes"}', value: 32}
      - expr: pool:dwx_node_allocatable_memory_bytes:sum + 0
        exp_samples: [{labels: '{pool="a100", recorded="yes"}', value: 64}]
      - expr: pool:dwx_node_allocatable_gpus:sum + 0
        exp_samples: [{labels: '{pool="a100", resource="nvidia.com/gpu", recorded="yes"}', value: 4}]
      - expr: pool:dwx_node_requested_cpu_cores:sum + 0
        exp_samples: [{labels: '{pool="a100", recorded="yes"}', value: 4}]
      - expr: pool:dwx_node_requested_memory_bytes:sum + 0
        exp_samples: [{labels: '{pool="a100", recorded="yes"}', value: 12}]
      - expr: pool:dwx_node_requested_gpus:sum + 0
        exp_samples: [{labels: '{pool="a100", resource="nvidia.com/gpu", recorded="yes"}', value: 2}]
      - expr: pool:dwx_node_used_cpu_cores:sum + 0
        exp_samples: [{labels: '{pool="a100", recorded="yes"}', value: 1.5}]
      - expr: pool:dwx_node_used_memory_bytes:sum + 0
        exp_samples: [{labels: '{pool="a100", recorded="yes"}', value: 6}]
