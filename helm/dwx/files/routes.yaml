[/api, /clusters, /sign-in, /sign-out, /static, /stop, /workload, /workloads]
