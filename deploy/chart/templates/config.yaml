apiVersion: v1
kind: ConfigMap
{{ include "optriage.metadata" (dict "root" .) }}
data:
  optriage.yaml: |
    {{- include "optriage.config" . | nindent 4 }}
{{- with .Values.rules }}
---
apiVersion: v1
kind: ConfigMap
{{ include "optriage.metadata" (dict "root" $ "suffix" "-rules") }}
data:
  {{- toYaml . | nindent 2 }}
{{- end }}
