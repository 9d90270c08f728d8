# Generated from the code by `make generate`.
[/api, /clusters, /sign-in, /sign-out, /static, /stop, /workload, /workloads]
