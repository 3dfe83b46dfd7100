apiVersion: v2
name: optriage
description: Says which Kubernetes operators are stuck, why, and how to fix them safely
type: application
version: 0.1.0
appVersion: 0.1.0
kubeVersion: ">=1.25.0-0"
keywords: [operator, alerting, logs]
