rules:
  - id: resource-quota-exceeded
    category: quota
    severity: critical
    retry: may-cure
    priority: 858
    diagnose: quota
    match:
      - any: ['exceeded quota: ']
    capture:
      - 'exceeded quota: {quota}, requested: {requested...}, used: {used...}, limited: {limited...}'
      - 'exceeded quota: {quota}'
      - $forbidden-object
    title: A namespace's ResourceQuota is used up
    explanation: >-
      Quota {{quota}} has no room for {{resource}} {{name}}{{if requested}}, which asks for {{requested}} with {{used}} used of
      {{limited}}{{end}}. {{object}} cannot grow, and may be unable to replace a pod.
    steps:
      - text: Compare use with the limits.
        command: kubectl describe resourcequota {{quota}} -n {{ns}}
        risk: safe
      - text: Remove what is no longer needed in the namespace, or ask for less in the resource.
        risk: disruptive
      - text: Or raise the quota, with its owner's consent.
        command: kubectl patch resourcequota {{quota}} -n {{ns}} --type=merge -p '{"spec":{"hard":{"<resource>":"<new-limit>"}}}'
        risk: disruptive
    links:
      - https://kubernetes.io/docs/concepts/policy/resource-quotas/
    examples:
      match:
        - error: 'pods "db-2" is forbidden: exceeded quota: compute, requested: limits.cpu=2, used: limits.cpu=7, limited: limits.cpu=8'
          details: {quota: compute, limited: limits.cpu=8}
      no_match:
        - 'pods "db-2" is forbidden: failed quota: compute: must specify limits.cpu'

  - id: quota-needs-resources
    category: quota
    severity: critical
    retry: may-cure
    priority: 858
    diagnose: quota
    match:
      - any: ['failed quota: ', status unknown for quota, insufficient quota to]
    capture: ['failed quota: {quota}: ', 'for quota: {quota}', $forbidden-object]
    title: A ResourceQuota demands requests and limits
    explanation: >-
      Quota {{quota}} counts CPU or memory, so every container must state them, init containers and sidecars included. The pods of
      {{object}} do not, and are refused.
    steps:
      - text: See what the quota counts, and whether a LimitRange gives defaults.
        command: kubectl describe resourcequota,limitrange -n {{ns}}
        risk: safe
      - text: >-
          Set resources for every container in the resource, or add a LimitRange with defaults for those that the operator does
          not expose.
        command: kubectl edit {{object.args}}
        risk: disruptive
    links:
      - https://kubernetes.io/docs/concepts/policy/resource-quotas/
    examples:
      match:
        - error: 'pods "db-2" is forbidden: failed quota: compute: must specify limits.cpu for: init'
          details: {quota: compute}
      no_match:
        - 'pods "db-2" is forbidden: exceeded quota: compute, requested: pods=1'

  - id: limit-range-violated
    category: quota
    severity: warning
    retry: futile
    priority: 858
    match:
      - any: [usage per Container is, usage per Pod is, usage per PersistentVolumeClaim is, limit to request ratio per]
    capture: [$forbidden-object]
    title: A request is outside the namespace's LimitRange
    explanation: '{{resource}} {{name}} asks for more or less than the namespace''s LimitRange allows, and is refused.'
    steps:
      - text: Read the allowed range.
        command: kubectl describe limitrange -n {{ns}}
        risk: safe
      - text: Correct the resource, and its source in Git. Changes that were blocked then apply, which may restart pods.
        command: kubectl edit {{object.args}}
        risk: disruptive
    links:
      - https://kubernetes.io/docs/concepts/policy/limit-range/
    examples:
      match:
        - error: 'pods "db-0" is forbidden: maximum memory usage per Container is 1Gi, but limit is 4Gi'
          details: {name: db-0}
      no_match:
        - memory usage is high

  - id: provider-quota-exceeded
    category: quota
    severity: critical
    retry: may-cure
    priority: 645
    match:
      - any:
          - QuotaExceeded
          - QUOTA_EXCEEDED
          - quota exceeded
          - LimitExceeded
          - exceeded your quota
          - exceeds quota
          - exceed quota
          - exceeding approved
          - quota limit
          - Quota '{_}' exceeded
          - insufficient quota
          - insufficient regional quota
          - service limits were exceeded
          - quota has been exceeded
          - quota reached
          - quota allows for
          - 'maximum number of {_} exceeded'
          - resource_limit_exceeded
          - exceed the maximum limit
          - exceed the maximum number
          - reached the maximum number
          - reached the limit of
          - TooManyBuckets
          - TooManyLoadBalancers
          - TooManyTargetGroups
          - TooManyRules
          - maximum number of {_...} has been reached
        none:
          - RequestLimitExceeded
          - RateLimitExceeded
          - RATE_LIMIT_EXCEEDED
          - per minute
          - disk quota exceeded
          - Rate exceeded
          - BackoffLimitExceeded
          - SizeLimitExceeded
          - TimeLimitExceeded
          - retry quota
          - maximum number of retries exceeded
          - maximum number of retries has been
          - maximum number of attempts exceeded
          - maximum number of attempts has been
          - reached the maximum number of retries
          - reached the maximum number of attempts
          - exceed the maximum number of retries
    title: A quota at the provider is used up
    explanation: The cloud account has reached a limit, so what {{object}} asks for is not created. The error names the limit.
    steps:
      - text: Look at the object's conditions and events.
        command: kubectl describe {{object.args}}
        risk: safe
      - text: Ask the provider to raise the limit, or release what is unused in that account and region.
        risk: disruptive
    links:
      - https://kubernetes.io/docs/concepts/policy/resource-quotas/
    examples:
      match:
        - 'api error VcpuLimitExceeded: You have requested more vCPU capacity than your current vCPU limit of 32 allows'
        - 'googleapi: Error 403: Quota ''SSD_TOTAL_GB'' exceeded. Limit: 500.0'
        - 'create server: Maximum number of ports exceeded'
      no_match:
        - the maximum number of retries has been reached
        - 'api error RequestLimitExceeded: Request limit exceeded.'

  - id: capacity-exhausted
    category: quota
    severity: warning
    retry: may-cure
    priority: 645
    match:
      - any:
          - InsufficientInstanceCapacity
          - insufficient capacity
          - RESOURCE_POOL_EXHAUSTED
          - InsufficientFreeAddresses
          - InsufficientCidrBlocks
          - SkuNotAvailable
          - AllocationFailed
          - Out of host capacity
          - no available IPs
          - no IP addresses available
          - range is full
          - pool is exhausted
          - Insufficient cpu
          - Insufficient memory
          - Too many pods
          - does not have enough resources available
          - no more IPs
          - no free IP
    title: There is no capacity left for the request
    explanation: The nodes, zone or address pool cannot supply what {{object}} needs at present.
    steps:
      - text: Look at the object's conditions and events.
        command: kubectl describe {{object.args}}
        risk: safe
      - text: Add nodes or addresses, allow other zones or machine types, or ask for less.
        risk: disruptive
    links:
      - https://kubernetes.io/docs/concepts/configuration/manage-resources-containers/
    examples:
      match:
        - >-
          InsufficientInstanceCapacity: We currently do not have sufficient m5.large capacity in the Availability Zone you
          requested
      no_match:
        - capacity updated to 3
