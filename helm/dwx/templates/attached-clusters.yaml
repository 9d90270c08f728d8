{{- with .Values.attachedClusters }}
{{- if hasKey . $.Values.clusterName }}
{{- fail (printf "clusterName and an attached cluster are both %q: rename one." $.Values.clusterName) }}
{{- end }}
apiVersion: v1
kind: ConfigMap
metadata: {{- include "dwx.metadata" (dict "root" $ "name" (printf "%s-clusters" (include "dwx.fullname" $))) | nindent 2 }}
data:
  {{- range $name, $cluster := . }}
  {{ $name }}.yaml: |
    version: 1
    kubeconfig: /etc/dwx/kubeconfigs/{{ $name }}/{{ $cluster.key | default "kubeconfig" }}
    {{- with pick $cluster "context" "description" "namespaces" }}
    {{- toYaml . | nindent 4 }}
    {{- end }}
  {{- end }}
{{- end }}
