rules:
  - id: pod-security-denied
    category: admission-denied
    severity: critical
    retry: may-cure
    priority: 845
    match:
      - any: [violates PodSecurity]
    capture: ['violates PodSecurity "{level}"', $forbidden-object]
    identity: [level]
    title: Pod Security refuses pods that break the {{level|"enforced"}} level
    explanation: >-
      The namespace enforces a Pod Security level that the pods of {{object}} do not meet, so they are not created. Running pods
      stay, but cannot be replaced. The error lists each setting at fault.
    steps:
      - text: See which level the namespace enforces.
        command: kubectl get namespace {{ns}} --show-labels
        risk: safe
      - text: Set the listed securityContext fields in the resource. Its pods restart.
        command: kubectl edit {{object.args}}
        risk: disruptive
      - text: >-
          If the workload needs the privileges, lower the level to the strictest that admits it. That weakens the check for every
          pod in the namespace.
        command: kubectl label namespace {{ns}} --overwrite pod-security.kubernetes.io/enforce='<level>'
        risk: disruptive
    links:
      - https://kubernetes.io/docs/concepts/security/pod-security-admission/
    examples:
      match:
        - error: 'pods "probe" is forbidden: violates PodSecurity "restricted:latest": runAsNonRoot != true'
          details: {level: 'restricted:latest', name: probe}
      no_match:
        - 'would violate PodSecurity "restricted:latest": runAsNonRoot != true'

  - id: security-context-constraint-denied
    category: admission-denied
    severity: critical
    retry: may-cure
    priority: 845
    match:
      - any:
          - unable to validate against any security context constraint
          - unable to validate against any pod security policy
          - 'PodSecurityPolicy: unable to admit pod'
          - no providers available to validate pod request
    capture: [$forbidden-object]
    title: No security constraint admits the pods
    explanation: >-
      The pods' ServiceAccount may use no SecurityContextConstraint (or PodSecurityPolicy) that allows what they ask for, often a
      fixed user id. The pods of {{object}} are not created.
    steps:
      - text: Read the namespace's recent warnings.
        command: kubectl get events -n {{ns}} --field-selector type=Warning --sort-by=.lastTimestamp
        risk: safe
      - text: Remove fixed runAsUser and fsGroup values from the resource, so that the platform assigns them.
        command: kubectl edit {{object.args}}
        risk: disruptive
      - text: If they are needed, grant the narrowest constraint that admits the pod. This widens what the account may run.
        command: oc adm policy add-scc-to-user '<scc>' -z '<service-account>' -n {{ns}}
        risk: disruptive
    links:
      - https://kubernetes.io/docs/concepts/security/pod-security-admission/
    examples:
      match:
        - >-
          pods "db-0" is forbidden: unable to validate against any security context constraint: [provider restricted-v2:
          .spec.securityContext.fsGroup: Invalid value: []int64{26}: 26 is not an allowed group]
      no_match:
        - could not list security context constraints

  - id: admission-policy-denied
    category: admission-denied
    severity: warning
    retry: futile
    priority: 875
    match:
      - all: [ValidatingAdmissionPolicy, denied request]
    capture: ['ValidatingAdmissionPolicy ''{policy}'' with binding ''{binding}''', $forbidden-object]
    identity: [policy]
    title: Admission policy {{policy}} refuses an object
    explanation: >-
      A ValidatingAdmissionPolicy refuses {{resource}} {{name}}, so {{object}} cannot be reconciled until the object or the policy
      changes.
    steps:
      - text: Read the policy's expressions and where it is bound.
        command: kubectl get validatingadmissionpolicy/{{policy}} validatingadmissionpolicybinding/{{binding}} -o yaml
        risk: safe
      - text: Correct the resource, and its source in Git. Changes that were blocked then apply, which may restart pods.
        command: kubectl edit {{object.args}}
        risk: disruptive
      - text: If the operator cannot comply, ask the policy's owner to exempt it in the binding's matchResources.
        risk: disruptive
    links:
      - https://kubernetes.io/docs/reference/access-authn-authz/validating-admission-policy/
    examples:
      match:
        - error: >-
            deployments.apps "web" is forbidden: ValidatingAdmissionPolicy 'max-replicas' with binding 'prod' denied request:
            failed expression: object.spec.replicas <= 5
          details: {policy: max-replicas, binding: prod}
      no_match:
        - ValidatingAdmissionPolicy "max-replicas" not found

  - id: policy-engine-denied
    category: admission-denied
    severity: warning
    retry: futile
    priority: 842
    match:
      - all: [$webhook-denial, [gatekeeper.sh, kyverno.svc, blocked due to the following policies, warden-validating, kubewarden]]
    capture: ['admission webhook "{webhook}" denied']
    identity: [webhook]
    title: A cluster policy refuses the operator's objects
    explanation: >-
      The policy engine behind {{webhook}} refuses an object that the operator writes for {{object}}. The error names the policy
      and what it wants.
    steps:
      - text: List the policies, and read the one that the error names. Only one of these kinds may exist.
        command: kubectl get clusterpolicies.kyverno.io; kubectl get constraints
        risk: safe
      - text: Set what the policy asks for, such as labels, limits or an allowed registry, in the resource.
        command: kubectl edit {{object.args}}
        risk: disruptive
      - text: >-
          If the operator has no such setting, ask the policy's owner for an exception for these objects. Do not remove the
          webhook.
        risk: disruptive
    links:
      - https://kubernetes.io/docs/reference/access-authn-authz/extensible-admission-controllers/
    examples:
      match:
        - error: 'admission webhook "validation.gatekeeper.sh" denied the request: [need-owner] you must provide labels: {"owner"}'
          details: {webhook: validation.gatekeeper.sh}
      no_match:
        - 'failed calling webhook "validation.gatekeeper.sh": context deadline exceeded'

  - id: webhook-denied-for-now
    category: admission-denied
    severity: warning
    retry: may-cure
    priority: 841
    match:
      - all:
          - $webhook-denial
          - [retry later, try again, not ready, not yet, in progress, not found, does not exist, being deleted, $transport]
    capture: ['admission webhook "{webhook}" denied']
    identity: [webhook]
    title: '{{webhook|"A webhook"}} refuses a request until something else is ready'
    explanation: >-
      The webhook refuses a write for {{object}} for a reason that may pass, such as an object that does not exist yet. If it goes
      on, what the webhook waits for is stuck.
    steps:
      - text: Look at the object's conditions and events.
        command: kubectl describe {{object.args}}
        risk: safe
      - text: Find the configuration that holds the webhook, with its Service, time-out and failure policy.
        command: >-
          kubectl get validatingwebhookconfigurations,mutatingwebhookconfigurations -o jsonpath='{range
          .items[*]}{.kind}/{.metadata.name}{range .webhooks[?(@.name=="{{webhook}}")]} <- {.clientConfig.service}
          {.clientConfig.url} timeout={.timeoutSeconds} failurePolicy={.failurePolicy}{end}{"\n"}{end}' | grep -F -e '<-'
        risk: safe
      - text: Create or repair what the error names. The operator then succeeds on its next try.
        risk: safe
    links:
      - https://kubernetes.io/docs/reference/access-authn-authz/extensible-admission-controllers/
    examples:
      match:
        - error: 'admission webhook "vdisk.example.com" denied the request: a rebuild is in progress'
          details: {webhook: vdisk.example.com}
      no_match:
        - 'admission webhook "vdisk.example.com" denied the request: size must be positive'

  - id: webhook-denied
    category: admission-denied
    severity: warning
    retry: absent
    priority: 840
    match:
      - any: [$webhook-denial]
    capture: ['admission webhook "{webhook}" denied', 'denied the request: {reason...}']
    identity: [webhook]
    title: '{{webhook|"An admission webhook"}} denies a request'
    explanation: >-
      The webhook is working, and refuses a write for {{object}}{{if reason}}, saying: {{reason}}{{end}}. The same request will
      get the same answer.
    steps:
      - text: Find the setting behind it in the resource.
        command: kubectl get {{object.args}} -o yaml
        risk: safe
      - text: Find the configuration that holds the webhook, with its Service, time-out and failure policy.
        command: >-
          kubectl get validatingwebhookconfigurations,mutatingwebhookconfigurations -o jsonpath='{range
          .items[*]}{.kind}/{.metadata.name}{range .webhooks[?(@.name=="{{webhook}}")]} <- {.clientConfig.service}
          {.clientConfig.url} timeout={.timeoutSeconds} failurePolicy={.failurePolicy}{end}{"\n"}{end}' | grep -F -e '<-'
        risk: safe
      - text: Correct the resource, and its source in Git. Changes that were blocked then apply, which may restart pods.
        command: kubectl edit {{object.args}}
        risk: disruptive
    links:
      - https://kubernetes.io/docs/reference/access-authn-authz/extensible-admission-controllers/
    examples:
      match:
        - error: 'admission webhook "vqueue.example.com" denied the request: replicas must be odd'
          details: {webhook: vqueue.example.com, reason: replicas must be odd}
      no_match:
        - 'the gateway denied the request: 403 Forbidden'
        - 'failed calling webhook "vqueue.example.com": EOF'

  - id: admission-plugin-denied
    category: admission-denied
    severity: warning
    retry: may-cure
    priority: 305
    match:
      - all:
          - '" is forbidden: '
          - [priorityClass, RuntimeClass, node label selector, tolerations, not permitted, not allowed, may not]
      - all: [admission webhook, does not support dry run]
    capture: [$forbidden-object]
    title: The API server's admission refuses an object
    explanation: >-
      One of the API server's admission checks refuses {{if name}}{{resource}} {{name}}{{else}}a write{{end}}, which {{object}}
      needs. The error gives the reason, often a priority class, node selector or toleration that the namespace may not use.
    steps:
      - text: Find the setting behind it in the resource.
        command: kubectl get {{object.args}} -o yaml
        risk: safe
      - text: Correct the resource, and its source in Git. Changes that were blocked then apply, which may restart pods.
        command: kubectl edit {{object.args}}
        risk: disruptive
    links:
      - https://kubernetes.io/docs/reference/access-authn-authz/extensible-admission-controllers/
    examples:
      match:
        - error: 'pods "agent-1" is forbidden: pods with system-node-critical priorityClass is not permitted in shop namespace'
          details: {name: agent-1}
      no_match:
        - 'pods "agent-1" is forbidden: User "a" cannot create resource "pods" in API group ""'
