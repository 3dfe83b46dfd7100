rules:
  - id: annotations-too-large
    category: too-large
    severity: warning
    retry: futile
    priority: 905
    match:
      - any: ['metadata.annotations: Too long', 'annotations size {_} is larger than limit']
    capture: [$invalid-object]
    title: An object's annotations are over 256 KiB
    explanation: >-
      The annotations of {{kind}} {{name}} are too large. Usually a client-side apply stores a copy of the whole object in one of
      them, which large CRDs and ConfigMaps do not survive.
    steps:
      - text: See how large the live annotations are, in bytes.
        command: kubectl get {{kind}} {{name}} -n {{ns}} -o jsonpath='{.metadata.annotations}' | wc -c
        risk: safe
      - text: >-
          Use server-side apply for this object (in Argo CD, the sync option ServerSideApply=true). If the operator itself stores
          the copy, shrink the object or upgrade the operator.
        risk: disruptive
    links:
      - https://kubernetes.io/docs/reference/using-api/server-side-apply/
    examples:
      match:
        - error: 'ConfigMap "boards" is invalid: metadata.annotations: Too long: may not be more than 262144 bytes'
          details: {name: boards}
      no_match:
        - 'ConfigMap "boards" is invalid: []: Too long: must have at most 1048576 bytes'

  - id: object-too-large
    category: too-large
    severity: warning
    retry: futile
    priority: 900
    match:
      - any:
          - ': Too long: '
          - ': Too many: '
          - request is too large
          - Request entity too large
          - RequestEntityTooLarge
          - Payload Too Large
          - request body too large
          - exceeds the maximum size
          - exceeds maximum size
          - exceeded the maximum size
          - exceeds the max size
          - exceeds the size limit
          - size limit exceeded
          - status code 413
          - status 413
          - longer than maximum allowed size
          - above max allowed size
          - exceeds the maximum allowed size
          - 'exceeds the limit of {_} bytes'
          - larger than the maximum size
      - any: [trying to send message larger than max]
    capture: [$invalid-object]
    title: An object or request is over a size limit
    explanation: >-
      Something that the operator writes for {{object}} is too large. A Secret or ConfigMap holds 1 MiB, and etcd takes about 1.5
      MiB a request by default. Helm keeps each release in one Secret, and a status that only grows gets there too.
    steps:
      - text: Measure the resource, in bytes.
        command: kubectl get {{object.args}} -o json --show-managed-fields | wc -c
        risk: safe
      - text: >-
          Split the content over several objects, turn on the operator's compression if it has any, or keep large files out of the
          chart.
        risk: disruptive
    links:
      - https://kubernetes.io/docs/concepts/configuration/configmap/
    examples:
      match:
        - 'Secret "sh.helm.release.v1.shop.v3" is invalid: data: Too long: must have at most 1048576 bytes'
        - 'etcdserver: request is too large'
        - the server responded with the status code 413 but did not return more information
      no_match:
        - Too many requests, please try again later

  - id: message-too-large
    category: too-large
    severity: warning
    retry: may-cure
    priority: 648
    match:
      - any:
          - received message larger than max
          - message too large
          - RecordTooLargeException
          - response too large
          - argument list too long
      - all:
          - [secret, configmap, object, annotation, request, payload, manifest, response]
          - [is too large, is too big, too large to]
        none: [resource version]
    title: A message is larger than its receiver accepts
    explanation: A call that the operator makes for {{object}} carries more than the other side's limit, which for gRPC is 4 MiB by default.
    steps:
      - text: Read the operator's version, arguments, environment and mounts.
        command: kubectl describe {{operator.args}}
        risk: safe
      - text: Raise the limit if the component has a setting for it, or split the resource so that each call carries less.
        risk: disruptive
    links:
      - https://kubernetes.io/docs/concepts/extend-kubernetes/operator/
    examples:
      match:
        - 'rpc error: code = ResourceExhausted desc = grpc: received message larger than max (5242880 vs. 4194304)'
      no_match:
        - 'rpc error: code = ResourceExhausted desc = quota exceeded'
