{{- define "dwx.role" }}
{{- $kind := ternary "ClusterRole" "Role" (empty .namespace) }}
{{- $name := include "dwx.globalName" .root }}
{{- $metadata := include "dwx.metadata" (dict "root" .root "name" $name "namespace" .namespace "clusterScoped" (empty .namespace)) }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: {{ $kind }}
metadata: {{- $metadata | nindent 2 }}
rules: {{- toYaml .rules | nindent 2 }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: {{ $kind }}Binding
metadata: {{- $metadata | nindent 2 }}
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: {{ $kind }}
  name: {{ $name }}
subjects:
  - kind: ServiceAccount
    name: {{ include "dwx.serviceAccountName" .root | quote }}
    namespace: {{ .root.Release.Namespace | quote }}
{{- end }}

{{- if .Values.rbac.create }}
{{- $rules := .Files.Get "files/rbac.yaml" | fromYaml }}
{{- $inNamespaces := concat $rules.readNamespaced (ternary $rules.stop list .Values.stop.enabled) }}
{{- $clusterWide := ternary list $rules.signIn (eq .Values.auth.mode "none") }}
{{- range .Values.namespaces }}
{{- include "dwx.role" (dict "root" $ "namespace" . "rules" $inNamespaces) }}
{{- else }}
{{- $clusterWide = concat $rules.readClusterScoped $inNamespaces $clusterWide }}
{{- end }}
{{- with $clusterWide }}
{{- include "dwx.role" (dict "root" $ "rules" .) }}
{{- end }}
{{- end }}
