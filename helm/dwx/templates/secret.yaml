{{- if and (ne .Values.auth.mode "none") (not .Values.auth.existingSecret) }}
{{- $name := include "dwx.authSecret" . }}
{{- /* Kept over upgrades, so that old and new pods agree and nobody is signed out. */}}
{{- $existing := lookup "v1" "Secret" .Release.Namespace $name }}
apiVersion: v1
kind: Secret
metadata: {{- include "dwx.metadata" (dict "root" $ "name" $name) | nindent 2 }}
data:
  {{- range list "session-key" "proxy-secret" }}
  {{ . }}: {{ dig "data" . (randAlphaNum 40 | b64enc) $existing | quote }}
  {{- end }}
{{- end }}
