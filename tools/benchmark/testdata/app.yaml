# The default workload is renamed copies of this app, which is shaped like a chart's output.
apiVersion: v1
kind: ServiceAccount
metadata:
  name: orders
  namespace: shop
  labels:
    app.kubernetes.io/name: orders
    app.kubernetes.io/instance: shop
    app.kubernetes.io/version: 2.4.1
    app.kubernetes.io/managed-by: Helm
automountServiceAccountToken: false
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata: {name: orders, namespace: shop}
rules:
- {apiGroups: [""], resources: [configmaps, endpoints, services], verbs: [get, list, watch]}
- {apiGroups: [coordination.k8s.io], resources: [leases], verbs: [create, get, update]}
- {apiGroups: [""], resources: [events], verbs: [create, patch]}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata: {name: orders, namespace: shop}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: orders}
subjects: [{kind: ServiceAccount, name: orders, namespace: shop}]
---
apiVersion: v1
kind: ConfigMap
metadata: {name: orders, namespace: shop}
data:
  orders.toml: |
    [server]
    listen = ":8080"
    read_timeout = "5s"
    write_timeout = "10s"

    [metrics]
    listen = ":9090"
    buckets = [0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5]

    [database]
    host = "orders-db.shop.svc"
    pool_size = 20
    statement_timeout = "2s"

    [queue]
    topics = ["orders.placed", "orders.paid", "orders.shipped"]
    retries = 5
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: orders
  namespace: shop
  labels: {app.kubernetes.io/name: orders, app.kubernetes.io/instance: shop, app.kubernetes.io/version: 2.4.1}
spec:
  replicas: 3
  selector: {matchLabels: {app.kubernetes.io/name: orders}}
  template:
    metadata:
      labels: {app.kubernetes.io/name: orders, app.kubernetes.io/instance: shop}
      annotations: {checksum/config: 5f1d7c0a9be24e6f8a3c1b7d0e9f2a4c}
    spec:
      serviceAccountName: orders
      hostNetwork: false
      securityContext: {runAsNonRoot: true, runAsUser: 10001, seccompProfile: {type: RuntimeDefault}}
      topologySpreadConstraints:
      - {maxSkew: 1, topologyKey: topology.kubernetes.io/zone, whenUnsatisfiable: ScheduleAnyway, labelSelector: {matchLabels: {app.kubernetes.io/name: orders}}}
      containers:
      - name: orders
        image: registry.example/shop/orders:2.4.1
        args: [--config=/etc/orders/orders.toml, --log-format=json]
        ports: [{name: http, containerPort: 8080}, {name: metrics, containerPort: 9090}]
        env:
        - {name: POD_NAME, valueFrom: {fieldRef: {fieldPath: metadata.name}}}
        - {name: GOMEMLIMIT, valueFrom: {resourceFieldRef: {resource: limits.memory}}}
        - {name: DB_PASSWORD, valueFrom: {secretKeyRef: {name: orders-db, key: password}}}
        resources: {requests: {cpu: 250m, memory: 256Mi}, limits: {cpu: 1000m, memory: 1024Mi}}
        readinessProbe: {httpGet: {path: /ready, port: http}, periodSeconds: 5}
        livenessProbe: {httpGet: {path: /live, port: http}, failureThreshold: 6}
        securityContext: {allowPrivilegeEscalation: false, readOnlyRootFilesystem: true, capabilities: {drop: [ALL]}}
        volumeMounts: [{name: config, mountPath: /etc/orders, readOnly: true}, {name: scratch, mountPath: /tmp}]
      volumes: [{name: config, configMap: {name: orders}}, {name: scratch, emptyDir: {}}]
---
apiVersion: v1
kind: Service
metadata:
  name: orders
  namespace: shop
  labels: {app.kubernetes.io/name: orders, app.kubernetes.io/instance: shop}
spec:
  selector: {app.kubernetes.io/name: orders}
  ports: [{name: http, port: 80, targetPort: http}, {name: metrics, port: 9090, targetPort: metrics}]
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata: {name: orders, namespace: shop}
spec:
  podSelector: {matchLabels: {app.kubernetes.io/name: orders}}
  policyTypes: [Ingress]
  ingress:
  - {from: [{podSelector: {matchLabels: {app.kubernetes.io/name: storefront}}}], ports: [{port: 8080}]}
  - {from: [{namespaceSelector: {matchLabels: {kubernetes.io/metadata.name: monitoring}}}], ports: [{port: 9090}]}
---
apiVersion: monitoring.coreos.com/v1
kind: ServiceMonitor
metadata: {name: orders, namespace: shop}
spec:
  selector: {matchLabels: {app.kubernetes.io/name: orders}}
  endpoints:
  - port: metrics
    interval: 30s
    relabelings:
    - {sourceLabels: [__meta_kubernetes_pod_node_name], targetLabel: node}
    - {targetLabel: tier, replacement: back}
    metricRelabelings:
    - {sourceLabels: [route], targetLabel: handler}
---
apiVersion: monitoring.coreos.com/v1
kind: PrometheusRule
metadata: {name: orders, namespace: shop}
spec:
  groups:
  - name: orders
    rules:
    - record: job:orders_errors:ratio5m
      expr: sum by (job) (rate(orders_requests_total{code=~"5.."}[5m])) / sum by (job) (rate(orders_requests_total[5m]))
    - alert: OrdersFailing
      expr: job:orders_errors:ratio5m > 0.05
      for: 10m
      labels: {severity: critical}
      annotations: {summary: More than one request in twenty has failed for ten minutes.}
    - alert: OrdersSlow
      expr: histogram_quantile(0.99, sum by (le) (rate(orders_request_seconds_bucket[5m]))) > 1
      for: 15m
      labels: {severity: warning}
      annotations: {summary: The slowest requests take over a second.}
