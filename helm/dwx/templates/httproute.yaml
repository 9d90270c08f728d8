{{- if .Values.httpRoute.enabled }}
{{- $route := .Values.httpRoute }}
apiVersion: gateway.networking.k8s.io/v1
kind: HTTPRoute
metadata: {{- include "dwx.metadata" (dict "root" $ "annotations" $route.annotations) | nindent 2 }}
spec:
  parentRefs: {{- toYaml $route.parentRefs | nindent 4 }}
  hostnames: [{{ quote $route.host }}]
  rules:
    {{- range $path, $exact := include "dwx.pagePaths" . | fromJson }}
    - matches:
        - path: {type: {{ ternary "Exact" "PathPrefix" $exact }}, value: {{ quote $path }}}
      backendRefs:
        - {name: {{ include "dwx.fullname" $ | quote }}, port: {{ include "dwx.pagePort" $ }}}
    {{- end }}
{{- end }}
