rules:
  - id: update-conflict
    category: conflict
    severity: warning
    retry: may-cure
    priority: 700
    diagnose: conflict
    match:
      - any:
          - the object has been modified
          - please apply your changes to the latest version
          - Operation cannot be fulfilled on
          - the object might have been modified
          - update conflict
          - conflict detected, will retry
          - due to conflicts
          - resource version conflict
          - resourceVersion conflict
          - optimistic lock
          - reason=Conflict
          - 'reason: "Conflict"'
          - '"reason":"Conflict"'
      - all: [[ApiException, KubernetesClientException, APIConflictError], [(409), code=409, 'Message: Conflict']]
        none: [already exists, AlreadyExists]
    capture:
      - 'cannot be fulfilled on {resource} "{name}"'
    title: Updates are losing a race with another writer
    explanation: >-
      The operator tried to update {{if name}}{{resource}} {{name}}{{else}}an object{{end}} from a copy that was out of date, and the API server refused it.
      This is optimistic locking at work: the controller reads the object again and retries, and nothing is lost. It matters only if retries run out
      or the conflict never clears, which means that two writers are fighting over the object and the changes to {{object}} are not applied.
    steps:
      - text: If it keeps failing, see who writes the object, and when each last did.
        command: >-
          kubectl get {{resource|object.type}} {{name|object.name}} -n {{ns}} --show-managed-fields
          -o jsonpath='{range .metadata.managedFields[*]}{.time} {.manager} {.operation} {.subresource}{"\n"}{end}'
        risk: safe
      - text: Check that only one copy of the operator is active. Several replicas need leader election.
        command: kubectl get deployments,leases -n {{operator.namespace}}
        risk: safe
      - text: >-
          For the operator's author: a conflict that is retried is noise, so do not log it as an error. Patch instead of updating,
          or read the object again inside retry.RetryOnConflict.
        risk: safe
      - text: If another controller or a GitOps tool keeps rewriting the same fields, make one of them leave those fields alone.
        risk: disruptive
    links:
      - https://kubernetes.io/docs/reference/using-api/api-concepts/#resource-versions
    examples:
      match:
        - error: 'Operation cannot be fulfilled on deployments.apps "shop": the object has been modified; please apply your changes to the latest version and try again'
          details: {resource: deployments.apps, name: shop}
        - failed to update Grant after 5 retries due to conflicts
      no_match:
        - 'Apply failed with 1 conflict: conflict with "helm" using apps/v1: .spec.replicas'

  - id: precondition-failed
    category: conflict
    severity: warning
    retry: may-cure
    priority: 705
    diagnose: conflict
    match:
      - any:
          - 'Precondition failed: UID'
          - UID in precondition
          - ResourceVersion in precondition
          - the UID in the precondition
          - the ResourceVersion in the precondition
    capture: ['cannot be fulfilled on {resource} "{name}"']
    title: An object was deleted or replaced during a write
    explanation: >-
      The operator wrote to {{if name}}{{resource}} {{name}}{{else}}an object{{end}} after it had been deleted or recreated. Once
      is harmless. If it keeps happening, something is recreating the object in a loop.
    steps:
      - text: See how old the object is, and who owns it.
        command: >-
          kubectl get {{resource}} {{name}} -n {{ns}} -o
          'custom-columns=UID:.metadata.uid,CREATED:.metadata.creationTimestamp,OWNER:.metadata.ownerReferences[*].name'
        risk: safe
      - text: >-
          If it is always new, stop whatever deletes it, such as a GitOps tool that prunes it. If a manifest carries a
          metadata.uid, remove that.
        risk: disruptive
    links:
      - https://kubernetes.io/docs/reference/using-api/api-concepts/
    examples:
      match:
        - error: >-
            Operation cannot be fulfilled on pods "a": StorageError: invalid object, Code: 4, AdditionalErrorMsg: Precondition
            failed: UID in precondition: 1f, UID in object meta:
          details: {name: a}
      no_match:
        - 'Operation cannot be fulfilled on pods "a": the object has been modified'
