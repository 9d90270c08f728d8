apiVersion: v1
kind: Service
metadata: {{- include "dwx.metadata" (dict "root" $ "annotations" .Values.service.annotations) | nindent 2 }}
spec:
  type: {{ .Values.service.type }}
  selector: {{- include "dwx.selectorLabels" . | nindent 4 }}
  ports:
    - name: http
      port: {{ .Values.service.port }}
      targetPort: http
    {{- if .Values.oauth2Proxy.enabled }}
    - name: http-sign-in
      port: {{ include "dwx.pagePort" . }}
      targetPort: http-sign-in
    {{- end }}
