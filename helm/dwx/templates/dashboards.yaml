{{- $dashboards := .Values.dashboards }}
{{- if $dashboards.enabled }}
{{- include "dwx.requireFiles" (list $ "files/dashboards/*.json") }}
{{- /* The sidecar's own annotation, and the one that most installations tell it to read instead. */}}
{{- $folder := dict "k8s-sidecar-target-directory" $dashboards.folder "grafana_folder" $dashboards.folder }}
{{- $annotations := merge (dict) ($dashboards.annotations | default dict) (ternary (dict) $folder (empty $dashboards.folder)) }}
{{- range $path, $_ := .Files.Glob "files/dashboards/*.json" }}
{{- $stem := base $path | trimSuffix ".json" | trimPrefix "dwx-" }}
{{- $name := printf "%s-dashboard-%s" (include "dwx.fullname" $) (replace "_" "-" $stem) }}
---
apiVersion: v1
kind: ConfigMap
metadata: {{- include "dwx.metadata" (dict "root" $ "name" $name "namespace" $dashboards.namespace "labels" $dashboards.labels "annotations" $annotations) | nindent 2 }}
data:
  {{- /* The sidecar writes all keys into one folder, so the key must be dwx's own. */}}
  dwx-{{ $stem }}.json: | {{- $.Files.Get $path | nindent 4 }}
{{- end }}
{{- end }}
