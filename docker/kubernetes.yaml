# Seven auditors, each with its own volume. docs/operate/deploy.md has the ceremony for them. It needs Kubernetes 1.27.
apiVersion: v1
kind: Service
metadata:
  name: venire
spec:
  # Gives each pod a name, such as auditor-1.venire.
  clusterIP: None
  # An auditor is ready only once it has reached others by those names.
  publishNotReadyAddresses: true
  selector: { app.kubernetes.io/name: venire-auditor }
  ports:
    - { name: peers, port: 4001 }
    - { name: monitor, port: 9464 }
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: auditor
spec:
  # The pool can spare two. A drain takes one, and leaves the other for a fault.
  maxUnavailable: 1
  selector:
    matchLabels: { app.kubernetes.io/name: venire-auditor }
---
apiVersion: apps/v1
kind: StatefulSet
metadata:
  name: auditor
spec:
  serviceName: venire
  replicas: 7
  ordinals: { start: 1 }
  # The first would never be ready alone. Updates still go one at a time, each waiting for readiness.
  podManagementPolicy: Parallel
  minReadySeconds: 10
  selector:
    matchLabels: { app.kubernetes.io/name: venire-auditor }
  template:
    metadata:
      labels: { app.kubernetes.io/name: venire-auditor }
    spec:
      automountServiceAccountToken: false
      # They would add variables that start with VENIRE_.
      enableServiceLinks: false
      securityContext:
        runAsNonRoot: true
        fsGroup: 1000
        # Otherwise every start would make the keys readable by the group.
        fsGroupChangePolicy: OnRootMismatch
        seccompProfile: { type: RuntimeDefault }
      topologySpreadConstraints:
        - maxSkew: 1
          topologyKey: kubernetes.io/hostname
          whenUnsatisfiable: ScheduleAnyway
          labelSelector:
            matchLabels: { app.kubernetes.io/name: venire-auditor }
      initContainers:
        # A pod cannot tell a new volume from a lost one, so it leaves the making of keys to a person.
        - name: keys
          image: localhost/venire
          imagePullPolicy: IfNotPresent
          command:
            - sh
            - -c
            - |
              has_keys() { [ -e ".venire/peers/$POD/key.json" ]; }
              has_keys && exit
              echo "$POD has no keys. If it is new, make its card in this container: see docs/operate/deploy.md."
              echo "If it had some, attach its volume again, or see \"A lost volume\" there."
              trap 'exit 1' TERM
              until has_keys; do sleep 1; done
              # Time for the command to print the card, since it ends with this container.
              sleep 10
          env: &env
            - { name: POD, valueFrom: { fieldRef: { fieldPath: metadata.name } } }
            - { name: VENIRE_MONITOR, value: "0.0.0.0:9464" }
          securityContext: &confined
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: { drop: [ALL] }
          volumeMounts: &mounts
            - { name: data, mountPath: /data }
      containers:
        - name: auditor
          image: localhost/venire
          imagePullPolicy: IfNotPresent
          args: [node, --home, ".venire/peers/$(POD)"]
          env: *env
          securityContext: *confined
          volumeMounts: *mounts
          ports:
            - { name: peers, containerPort: 4001 }
            - { name: monitor, containerPort: 9464 }
          startupProbe:
            httpGet: { path: /livez, port: monitor }
            periodSeconds: 2
            failureThreshold: 150
          livenessProbe:
            httpGet: { path: /livez, port: monitor }
            timeoutSeconds: 10
          readinessProbe:
            httpGet: { path: /readyz, port: monitor }
            periodSeconds: 5
            timeoutSeconds: 5
          resources:
            requests: { cpu: 250m, memory: 256Mi }
  volumeClaimTemplates:
    - metadata:
        name: data
      spec:
        accessModes: [ReadWriteOnce]
        resources:
          requests: { storage: 10Gi }
