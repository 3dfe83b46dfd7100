{{- with .Values.persistence }}
{{- if and .enabled (not .existingClaim) (not $.Values.database.existingSecret) }}
apiVersion: v1
kind: PersistentVolumeClaim
{{ include "optriage.metadata" (dict "root" $ "annotations" (dict "helm.sh/resource-policy" "keep")) }}
spec:
  accessModes: [ReadWriteOnce]
  {{- with .storageClass }}
  storageClassName: {{ . | quote }}
  {{- end }}
  resources:
    requests:
      storage: {{ .size | quote }}
{{- end }}
{{- end }}
