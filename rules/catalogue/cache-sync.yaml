rules:
  - id: cache-sync-timeout
    category: cache-sync
    severity: critical
    retry: may-cure
    priority: 540
    match:
      - any:
          - caches to sync
          - cache to be synced
          - cache to sync
          - Informer to sync
          - informers to sync
          - cache synchronization
          - graph builder sync
          - failed to sync cache
          - unable to sync cache
          - cache did not sync
          - caches did not sync
          - failed to wait for cache
          - cache sync failed
          - cache sync timeout
          - failed to sync informer
          - caches not synced
          - cache not synced
          - cache is not synced
          - informer not synced
          - could not sync cache
          - failed to get informer from cache
        none: [$cancelled]
      - all: [[informer, cache], [not synced, never synced, failed to sync$, sync timed out]]
        none: [$cancelled]
    capture: ['for Kind *{kind}', 'waiting for *{kind} Informer']
    title: The operator's caches do not sync
    explanation: >-
      The operator could not list {{kind|"a kind that it watches"}} in time, so its controllers do not start, and it usually
      exits. The cause is in an earlier error: most often a missing permission or CRD, and otherwise a very large list.
    steps:
      - text: Find the error that came before.
        command: >-
          kubectl logs {{operator.args}} --all-containers --tail=500 | grep -i -E 'forbidden|no matches for|failed to
          (list|watch)'
        risk: safe
      - text: >-
          Fix that. If there is none, give the operator more memory and a longer cache sync time-out, or fewer namespaces to
          watch.
        risk: disruptive
    links:
      - https://github.com/kubernetes-sigs/controller-runtime/blob/main/FAQ.md
    examples:
      match:
        - error: 'failed to wait for shard caches to sync: timed out waiting for cache to be synced for Kind *v1.Shard'
          details: {kind: v1.Shard}
        - timed out waiting for the first cache synchronization
      no_match:
        - timed out waiting for the condition

  - id: watch-expired
    category: cache-sync
    severity: info
    retry: needless
    priority: 632
    match:
      - any:
          - too old resource version
          - resource version too old
          - resourceVersion for the provided watch is too old
          - resourceVersion for the provided list is too old
          - required revision has been compacted
          - continue parameter is too old
          - '(410) Reason: Expired'
          - '(410) Reason: Gone'
      - all: [410 Gone, [watch, resourceVersion, resource version]]
    title: A watch expired and was restarted
    explanation: The API server no longer holds the history that a watch asked for. The client lists again and loses nothing.
    steps:
      - text: Nothing needs doing, unless the operator also stops reacting to changes.
        command: kubectl logs {{operator.args}} --all-containers --tail=50
        risk: safe
    links:
      - https://kubernetes.io/docs/reference/using-api/api-concepts/
    examples:
      match:
        - 'watch of *v1.Pod ended with: too old resource version: 100 (250)'
      no_match:
        - 'download the index: 410 Gone'
        - 'metadata.resourceVersion: Invalid value: 0x0: must be specified for an update'

  - id: outside-cache-scope
    category: cache-sync
    severity: warning
    retry: futile
    priority: 570
    match:
      - any: [unknown namespace for the cache, 'Kind={_} is not cached', '*{_} is not cached']
    title: An object is outside what the operator watches
    explanation: >-
      {{object}} refers to something in a namespace, or of a kind, that the operator's cache does not cover, so it can never read
      it.
    steps:
      - text: See which namespaces the operator watches, usually in WATCH_NAMESPACE or an argument.
        command: kubectl describe {{operator.args}}
        risk: safe
      - text: >-
          Move the object into a watched namespace, or add its namespace to the operator's list and roles, which restarts the
          operator.
        risk: disruptive
    links:
      - https://github.com/kubernetes-sigs/controller-runtime/blob/main/designs/cache_options.md
    examples:
      match:
        - 'unable to get: billing/db because of unknown namespace for the cache'
      no_match:
        - the image is not cached on this node
        - namespaces "billing" not found

  - id: watch-broken
    category: cache-sync
    severity: warning
    retry: may-cure
    priority: 320
    match:
      - any:
          - watch of *
          - Failed to watch
          - watch ended with
          - watch channel closed
          - watch closed
          - very short watch
          - watch chan error
          - Too large resource version
          - the cache is not started
          - watch stream
          - WatcherException
          - watcher error
        none: [$cancelled, watch directory, watch file, fsnotify, inotify]
    title: A watch keeps breaking
    explanation: >-
      The operator's watch on the API server ended early, or its cache is not ready. The client starts it again; while that keeps
      failing, the operator acts on old data.
    steps:
      - text: Ask the API server for its health. From inside a short blip or an upgrade, nothing needs doing.
        command: kubectl get --raw '/readyz?verbose'
        risk: safe
      - text: Check for a proxy or load balancer before the API server that cuts idle connections.
        risk: safe
      - text: Restart the operator. Reconciliation, and any webhook that it serves, pauses until it is back.
        command: kubectl rollout restart {{operator.args}}
        risk: disruptive
    links:
      - https://kubernetes.io/docs/reference/using-api/api-concepts/
    examples:
      match:
        - >-
          watch of *v1.Pod ended with: very short watch: Unexpected watch close - watch lasted less than a second and no items
          received
      no_match:
        - 'failed to watch directory /etc/ledger: too many open files'
        - 'Failed to watch *v1.Pod: Unauthorized'
