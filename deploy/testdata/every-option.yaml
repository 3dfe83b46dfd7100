image: {repository: registry.example.com/optriage, tag: "1.2"}
imagePullSecrets: [{name: registry}]
alertmanagers: [http://alertmanager-0.monitoring:9093, http://alertmanager-1.monitoring:9093]
cluster: north
config:
  pods: {exclude_namespaces: [sandbox]}
  sinks:
    slack: [{url_file: /etc/optriage/secrets/slack/url}]
secretMounts: [slack]
rules:
  mine.yaml: "disable: [update-conflict]"
auth: {existingSecret: optriage-token}
replicas: 3
database: {existingSecret: optriage-db}
serviceAccount: {name: triage, annotations: {team: platform}}
rbac: {extraAPIGroups: [db.example.com]}
witness:
  enabled: true
  certManager: true
  token: abcdefghijklmnop
  kinds: [{group: db.example.com, kind: Database, resource: databases}]
ingress: {enabled: true, className: nginx, host: ops.example.com, path: /optriage/, tlsSecret: ops-tls}
networkPolicy:
  enabled: true
  from: [{namespaceSelector: {matchLabels: {kubernetes.io/metadata.name: monitoring}}}]
serviceMonitor: {enabled: true, labels: {release: monitoring}}
env: [{name: HTTPS_PROXY, value: "http://proxy.example.com:3128"}]
podAnnotations: {team: platform}
podLabels: {team: platform}
priorityClassName: high
nodeSelector: {kubernetes.io/os: linux}
tolerations: [{key: infra, operator: Exists}]
affinity: {nodeAffinity: {}}
