{{- if .Values.ingress.enabled }}
{{- $ingress := .Values.ingress }}
apiVersion: networking.k8s.io/v1
kind: Ingress
metadata: {{- include "dwx.metadata" (dict "root" $ "annotations" $ingress.annotations) | nindent 2 }}
spec:
  {{- with $ingress.className }}
  ingressClassName: {{ quote . }}
  {{- end }}
  {{- with $ingress.tlsSecret }}
  tls:
    - hosts: [{{ quote $ingress.host }}]
      secretName: {{ quote . }}
  {{- end }}
  rules:
    - host: {{ quote $ingress.host }}
      http:
        paths:
          {{- range $path, $exact := include "dwx.pagePaths" . | fromJson }}
          - path: {{ quote $path }}
            pathType: {{ ternary "Exact" "Prefix" $exact }}
            backend:
              service:
                name: {{ include "dwx.fullname" $ | quote }}
                port: {number: {{ include "dwx.pagePort" $ }}}
          {{- end }}
{{- end }}
