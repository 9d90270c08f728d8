{{/*
Only creation is checked, so whatever already exists can still be updated and deleted.
Takes root, name, and for the check of a parent, that parent.
*/}}
{{- define "dwx.queuePolicy" }}
{{- $values := .root.Values.queuePolicy }}
{{- $metadata := include "dwx.metadata" (dict "root" .root "name" .name "clusterScoped" true "labels" (dict "app.kubernetes.io/component" (ternary "queue-policy" "queue-policy-parent" (empty .parent)))) }}
{{- $parents := list }}
{{- range $values.parents }}
{{- $parents = append $parents (printf "%s/%s" (dir .apiVersion) .kind) }}
{{- end }}
{{- $queued := "(%[1]s.metadata.?labels[?'kueue.x-k8s.io/queue-name'].orValue('') != '')" }}
{{- $child := printf "%%[1]s.metadata.?ownerReferences.orValue([]).exists(o, o.?controller.orValue(false) && o.apiVersion.split('/')[0] + '/' + o.kind in %s)" (toJson $parents) }}
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata: {{- $metadata | nindent 2 }}
spec:
  matchConstraints:
    resourceRules:
      {{- range $values.kinds }}
      - apiGroups: [{{ quote .apiGroup }}]
        apiVersions: ["*"]
        resources: [{{ quote .resource }}]
        operations: [CREATE]
      {{- end }}
  matchConditions:
    - name: names-no-queue
      expression: {{ printf "!%s" (printf $queued "object") | quote }}
  {{- with .parent }}
  # A policy cannot look an object up, but it runs once for each parameter: here, each possible parent.
  paramKind: {apiVersion: {{ .apiVersion }}, kind: {{ .kind }}}
  # If the parent's CRD is removed, this policy must not refuse everything.
  failurePolicy: Ignore
  validations:
    - expression: >-
        !object.metadata.?ownerReferences.orValue([]).exists(o, o.uid == params.metadata.uid)
        || {{ printf $queued "params" }}
        || {{ printf $child "params" }}
      messageExpression: >-
        'Its {{ .kind }} ' + params.metadata.name + ' names no queue. Give that {{ .kind }} the label
        kueue.x-k8s.io/queue-name, with one of: kubectl get localqueues -n ' + request.namespace
  {{- else }}
  failurePolicy: Fail
  validations:
    - expression: {{ printf $child "object" | quote }}
      messageExpression: >-
        'A ' + request.kind.kind + ' must name its queue here. Add the label kueue.x-k8s.io/queue-name,
        with one of: kubectl get localqueues -n ' + request.namespace
  {{- end }}
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata: {{- $metadata | nindent 2 }}
spec:
  policyName: {{ .name }}
  validationActions: [Deny]
  {{- if .parent }}
  paramRef: {selector: {}, parameterNotFoundAction: Allow}
  {{- end }}
  {{- if eq $values.mode "labelled" }}
  matchResources:
    namespaceSelector:
      matchLabels: {{- include "dwx.strings" ($values.namespaceLabels | default (dict "kueue.openshift.io/managed" "true")) | nindent 8 }}
  {{- end }}
{{- end }}

{{- if has .Values.queuePolicy.mode (list "all" "labelled") }}
{{- $name := printf "%s-queue-label" (include "dwx.globalName" .) }}
{{- include "dwx.queuePolicy" (dict "root" $ "name" $name) }}
{{- range .Values.queuePolicy.parents }}
{{- if not (include "dwx.lacks" (list $ (printf "%s/%s" .apiVersion .kind))) }}
{{- include "dwx.queuePolicy" (dict "root" $ "name" (printf "%s-%s" $name (lower .kind)) "parent" .) }}
{{- end }}
{{- end }}
{{- end }}
