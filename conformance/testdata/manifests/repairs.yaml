# Objects that a server-side apply refuses, or reads otherwise than a client-side one.
apiVersion: apps/v1
kind: Deployment
metadata:
  name: loom
  namespace: demo
spec:
  selector:
    matchLabels:
      app: loom
  template:
    metadata:
      labels:
        app: loom
    spec:
      containers:
      - name: main
        image: registry.example/loom:1.0
        env:
        - name: WEAVE
          value: plain
        - name: WEAVE
          value: twill
---
apiVersion: v1
kind: ConfigMap
metadata:
  name: twins
  namespace: demo
  labels:
    part: left
    part: right
---
apiVersion: monitoring.coreos.com/v1
kind: ServiceMonitor
metadata:
  name: brook
  namespace: demo
spec:
  selector:
    matchLabels:
      app: brook
  endpoints:
  - port: stats
    metricRelabelings:
---
apiVersion: v1
kind: ConfigMap
metadata:
  name: dials
  namespace: demo
data:
  SHADE: green
  SUFFIX:
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: fence
  namespace: demo
spec:
  podSelector:
    matchLabels:
      app: fence
  ingress:
  - ports:
    - port: 7400
    - port:
---
apiVersion: v1
kind: ServiceAccount
metadata:
  name: porter
  namespace: demo
  annotations:
    demo.example/floor: 7
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: clock
  namespace: demo
spec:
  selector:
    matchLabels:
      app: clock
  template:
    metadata:
      labels:
        app: clock
    spec:
      containers:
      - name: main
        image: registry.example/clock:1.0
        env:
        - name: TICKS
          value: 60
        - name: CHIME
          value: true
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: quoted, labels: null}
spec:
  replicas: "3"
  selector: {matchLabels: {app: quoted}}
  template:
    metadata: {labels: {app: quoted}, annotations: null}
    spec:
      containers: [{name: main, image: registry.example/quoted:1}]
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: blanks}
spec:
  strategy: {type: Recreate, rollingUpdate: null}
  selector: {matchLabels: {app: blanks}}
  template:
    metadata: {labels: {app: blanks}}
    spec:
      nodeSelector: null
      containers: [{name: main, image: registry.example/blanks:1, env: null, resources: {limits: {cpu: null, memory: 1Gi}}}]
