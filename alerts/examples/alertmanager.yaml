# Routes dwx's alerts to the owner, else the team, else whoever runs the platform.
# Merge the route and the inhibit rules into your own configuration.
global:
  smtp_smarthost: smtp.example.test:587
  smtp_from: alertmanager@example.test

route:
  receiver: platform
  routes:
    - matchers: ['alertname =~ "Dwx.*"']
      receiver: platform
      group_by: [alertname, cluster]
      routes:
        - matchers: ['severity = "critical"']
          receiver: platform-pager
        # An owner that is one address of your own domain gets one mail a day for all their workloads.
        # Anyone can write an owner label, so never match any address.
        - matchers: ['owner =~ "[\\w.+-]+@example\\.test"']
          receiver: owner
          group_by: [owner]
          group_interval: 30m
          repeat_interval: 24h
        # One such route for each team.
        - matchers: ['team = "team-a"']
          receiver: team-a
          group_by: [team, owner]
          group_interval: 30m
          repeat_interval: 24h

inhibit_rules:
  # While dwx cannot read a cluster, all else that it says of that cluster is old.
  # Where neither alert has a cluster label, they count as equal.
  - source_matchers: ['alertname = "DwxClusterUnreachable"']
    target_matchers: ['alertname =~ "Dwx.*"', 'alertname !~ "DwxClusterUnreachable|DwxExporterDown"']
    equal: [cluster]
  # Without honor_labels, workload alerts name the wrong namespace.
  - source_matchers: ['alertname = "DwxLabelsOverwritten"']
    target_matchers: ['alertname =~ "DwxWorkload.*"']
    equal: [cluster]

receivers:
  - name: platform
    email_configs:
      - to: platform@example.test
  - name: platform-pager
    webhook_configs:
      - url: https://pager.example.test/alerts
  - name: owner
    email_configs:
      - to: "{{ .GroupLabels.owner }}"
  - name: team-a
    email_configs:
      - to: team-a@example.test
