{{- if .Values.serviceAccount.create }}
{{- $name := include "dwx.serviceAccountName" . }}
apiVersion: v1
kind: ServiceAccount
metadata: {{- include "dwx.metadata" (dict "root" $ "name" $name "annotations" .Values.serviceAccount.annotations) | nindent 2 }}
{{- end }}
