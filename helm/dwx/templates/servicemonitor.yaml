{{- $monitor := .Values.serviceMonitor }}
{{- if and $monitor.enabled (not (include "dwx.lacks" (list $ "monitoring.coreos.com/v1/ServiceMonitor"))) }}
apiVersion: monitoring.coreos.com/v1
kind: ServiceMonitor
metadata: {{- include "dwx.metadata" (dict "root" $ "labels" $monitor.labels) | nindent 2 }}
spec:
  selector:
    matchLabels: {{- include "dwx.selectorLabels" . | nindent 6 }}
  endpoints:
    - port: http
      # Keeps each workload's own namespace.
      honorLabels: true
      interval: {{ $monitor.interval }}
      {{- /* The operator drops a ServiceMonitor whose timeout is longer than its interval. */}}
      {{- $tooLong := gt (include "dwx.seconds" $monitor.scrapeTimeout | int) (include "dwx.seconds" $monitor.interval | int) }}
      scrapeTimeout: {{ ternary $monitor.interval $monitor.scrapeTimeout $tooLong }}
      {{- with $monitor.relabelings }}
      relabelings: {{- toYaml . | nindent 8 }}
      {{- end }}
      {{- with $monitor.metricRelabelings }}
      metricRelabelings: {{- toYaml . | nindent 8 }}
      {{- end }}
{{- end }}
