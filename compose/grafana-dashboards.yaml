apiVersion: 1
providers:
  - name: dwx
    folder: Distributed Workloads
    type: file
    options:
      path: /etc/dashboards
