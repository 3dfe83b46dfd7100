rules:
  - id: nil-dereference
    category: panic
    severity: critical
    retry: may-cure
    priority: 955
    match:
      - any:
          - nil pointer dereference
          - assignment to entry in nil map
          - NullPointerException
          - '''NoneType'' object'
          - on a `None` value
        none: [error calling, executing "]
    title: The operator crashes on a missing value
    explanation: >-
      The operator's code used a value that is not there while it handled {{object}}. That is a bug in the operator. If the panic
      is not recovered, one object stops the work on all the others.
    steps:
      - text: >-
          Read the stack trace: the first frame in the operator's own code is where it failed. Add --previous if the pod has
          restarted.
        command: kubectl logs {{operator.args}} --all-containers --tail=200
        risk: safe
      - text: >-
          Look for that frame in the operator's issue tracker, and upgrade if it is fixed. Until then, undo the latest change to
          {{object}}; an optional section left out is a common trigger.
        risk: disruptive
    links:
      - https://go.dev/blog/defer-panic-and-recover
    examples:
      match:
        - 'panic: runtime error: invalid memory address or nil pointer dereference [recovered]'
      no_match:
        - 'template: app/a.yaml:3:4: executing "a" at <.Values.x.y>: nil pointer evaluating interface {}.y'

  - id: out-of-memory
    category: panic
    severity: critical
    retry: may-cure
    priority: 955
    match:
      - any: ['runtime: out of memory', OutOfMemoryError, ^MemoryError, 'fatal error: out of memory']
    title: The operator runs out of memory
    explanation: >-
      The operator could not allocate memory. Its caches grow with the number of objects that it watches, Secrets and ConfigMaps
      above all.
    steps:
      - text: Read the operator's version, arguments, environment and mounts.
        command: kubectl describe {{operator.args}}
        risk: safe
      - text: Raise its memory limit, and for Java its heap, or have it watch fewer namespaces. Either restarts it.
        risk: disruptive
    links:
      - https://kubernetes.io/docs/concepts/configuration/manage-resources-containers/
    examples:
      match:
        - 'java.lang.OutOfMemoryError: Java heap space'
      no_match:
        - '0/3 nodes are available: 3 Insufficient memory'

  - id: panic
    category: panic
    severity: critical
    retry: may-cure
    priority: 950
    match:
      - any:
          - Observed a panic
          - '^panic: '
          - ': panic: '
          - '[recovered]'
          - recovered from panic
          - panic recovered
          - panic occurred
          - panic serving
          - panicked at
          - '^fatal error: '
          - 'fatal error: concurrent map'
          - all goroutines are asleep
          - 'interface conversion: '
          - SIGSEGV
          - 'runtime error: index'
          - 'runtime error: slice'
          - 'runtime error: integer'
          - 'runtime error: invalid'
          - 'runtime error: hash'
          - 'runtime error: comparing'
          - 'runtime error: makeslice'
        none: [error calling, executing "]
    title: The operator panics
    explanation: >-
      The operator hit a fault in its own code while it handled {{object}}. If the panic is recovered, only that object is stuck;
      if not, the operator restarts each time that it reaches it.
    steps:
      - text: >-
          Read the stack trace: the first frame in the operator's own code is where it failed. Add --previous if the pod has
          restarted.
        command: kubectl logs {{operator.args}} --all-containers --tail=200
        risk: safe
      - text: >-
          Look for that frame in the operator's issue tracker, and upgrade if it is fixed. Until then, undo the latest change to
          {{object}}; an optional section left out is a common trigger.
        risk: disruptive
    links:
      - https://go.dev/blog/defer-panic-and-recover
    examples:
      match:
        - 'panic: runtime error: index out of range [2] with length 2 [recovered]'
      no_match:
        - the panic threshold must be between 100 and 1000

  - id: uncaught-exception
    category: panic
    severity: critical
    retry: may-cure
    priority: 350
    match:
      - any:
          - ClassCastException
          - IndexOutOfBoundsException
          - ConcurrentModificationException
          - StackOverflowError
          - NoSuchMethodError
          - NoClassDefFoundError
          - NoSuchElementException
          - 'KeyError: '
          - 'AttributeError: '
          - 'TypeError: '
          - 'IndexError: '
          - 'NameError: '
          - UnboundLocalError
          - ZeroDivisionError
          - Uncaught exception
          - Unhandled exception
          - Exception in thread
        # Output of a command that the operator ran.
        none: [command terminated with, 'stderr: ']
    title: The operator throws an exception that it does not handle
    explanation: A programming error in the operator stops the reconcile of {{object}}.
    steps:
      - text: >-
          Read the stack trace: the first frame in the operator's own code is where it failed. Add --previous if the pod has
          restarted.
        command: kubectl logs {{operator.args}} --all-containers --tail=200
        risk: safe
      - text: >-
          Look for that frame in the operator's issue tracker, and upgrade if it is fixed. Until then, undo the latest change to
          {{object}}; an optional section left out is a common trigger.
        risk: disruptive
    links:
      - https://kubernetes.io/docs/concepts/extend-kubernetes/operator/
    examples:
      match:
        - 'Handler ''create'' failed with an exception. Will retry. KeyError: ''replicas'''
      no_match:
        - 'command terminated with exit code 1: KeyError: ''role'''
        - the key was rotated
