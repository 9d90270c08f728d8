apiVersion: v1
kind: ConfigMap
metadata: {{- include "dwx.metadata" (dict "root" $) | nindent 2 }}
data:
  config.yaml: | {{- include "dwx.config" . | nindent 4 }}
