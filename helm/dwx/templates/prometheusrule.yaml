{{- $alerts := .Values.alerts }}
{{- if and $alerts.enabled (not (include "dwx.lacks" (list $ "monitoring.coreos.com/v1/PrometheusRule"))) }}
{{- include "dwx.requireFiles" (list $ "files/alerts/*.yaml") }}
{{- /* The rules are read as data, never as templates, so their own {{ $labels }} stay as they are. */}}
{{- $groups := list }}
{{- range $path, $_ := .Files.Glob "files/alerts/*.yaml" }}
  {{- range $group := ($.Files.Get $path | fromYaml).groups }}
    {{- $kept := list }}
    {{- range $rule := $group.rules }}
      {{- $own := get ($alerts.rules | default dict) ($rule.alert | default "") | default dict }}
      {{- if $rule.alert }}
        {{- $_ := mergeOverwrite $rule.labels (include "dwx.strings" $alerts.alertLabels | fromYaml) (pick $own "severity") }}
        {{- $_ := mergeOverwrite $rule (pick $own "for") }}
        {{- if hasKey $own "threshold" }}
          {{- $_ := set $rule "expr" (regexReplaceAll `[\d.]+ +# threshold:` $rule.expr (printf "%s # threshold:" (toJson $own.threshold | trimAll "\""))) }}
        {{- end }}
        {{- with $alerts.runbookUrl }}
          {{- $_ := set $rule.annotations "runbook_url" (replace "docs/runbooks.md" . $rule.annotations.runbook_url) }}
        {{- end }}
      {{- end }}
      {{- if dig "enabled" true $own }}
        {{- $kept = append $kept $rule }}
      {{- end }}
    {{- end }}
    {{- if $kept }}
      {{- $groups = append $groups (set $group "rules" $kept) }}
    {{- end }}
  {{- end }}
{{- end }}
apiVersion: monitoring.coreos.com/v1
kind: PrometheusRule
metadata: {{- include "dwx.metadata" (dict "root" $ "labels" $alerts.labels) | nindent 2 }}
spec:
  groups: {{- toYaml $groups | nindent 4 }}
{{- end }}
