{{- define "dwx.oauth2Proxy" -}}
{{- $proxy := .Values.oauth2Proxy }}
{{- $url := include "dwx.externalUrl" . -}}
- name: oauth2-proxy
  image: {{ include "dwx.image" $proxy.image | quote }}
  imagePullPolicy: {{ $proxy.image.pullPolicy }}
  args:
    - --http-address=0.0.0.0:4180
    - --upstream=http://127.0.0.1:8490
    - --provider=oidc
    - {{ printf "--oidc-issuer-url=%s" $proxy.issuerUrl | quote }}
    - {{ printf "--redirect-url=%s/oauth2/callback" $url | quote }}
    - {{ printf "--proxy-prefix=%s/oauth2" (urlParse $url).path | quote }}
    - --prefer-email-to-user
    - --code-challenge-method=S256
    - --skip-provider-button
    - --cookie-samesite=lax
    - --cookie-secure={{ hasPrefix "https://" $url }}
    - --silence-ping-logging
    {{- range $proxy.emailDomains }}
    - {{ printf "--email-domain=%s" . | quote }}
    {{- end }}
    {{- range $proxy.extraArgs }}
    - {{ quote . }}
    {{- end }}
  env:
    {{- range list "client-id" "client-secret" "cookie-secret" }}
    - name: OAUTH2_PROXY_{{ upper . | replace "-" "_" }}
      valueFrom:
        secretKeyRef: {name: {{ quote $proxy.existingSecret }}, key: {{ . }}}
    {{- end }}
    # oauth2-proxy sends this with each request, which is how dwx knows that its headers are genuine.
    - name: OAUTH2_PROXY_BASIC_AUTH_PASSWORD
      valueFrom:
        secretKeyRef: {name: {{ include "dwx.authSecret" . | quote }}, key: proxy-secret}
  ports:
    - {name: http-sign-in, containerPort: 4180}
  readinessProbe:
    httpGet: {path: /ping, port: http-sign-in}
  resources: {{- toYaml $proxy.resources | nindent 4 }}
  securityContext: {{- toYaml .Values.securityContext | nindent 4 }}
{{- end }}
