# Stated zeros and empty values, which other writers fill in.
apiVersion: v1
kind: Secret
metadata: {name: filled}
data: {}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: lamp}
spec:
  paused: false
  selector: {matchLabels: {app: lamp}}
  template:
    metadata: {labels: {app: lamp}}
    spec:
      hostPID: false
      containers: [{name: c, image: registry.example.com/c:1, env: [{name: DEBUG, value: ""}]}]
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: ferry
  namespace: demo
spec:
  selector:
    matchLabels:
      app: ferry
  template:
    metadata:
      labels:
        app: ferry
    spec:
      hostNetwork: false
      containers:
      - name: main
        image: registry.example/ferry:1.0
        readinessProbe:
          tcpSocket:
            port: 7300
          initialDelaySeconds: 0
---
apiVersion: v1
kind: ConfigMap
metadata: {name: filled, labels: {}, annotations: {}}
data: {}
---
apiVersion: v1
kind: ServiceAccount
metadata: {name: filled, creationTimestamp: null}
automountServiceAccountToken: false
imagePullSecrets: []
secrets: []
---
apiVersion: apps/v1
kind: DaemonSet
metadata: {name: sweep}
spec:
  minReadySeconds: 0
  selector: {matchLabels: {app: sweep}}
  template:
    metadata: {labels: {app: sweep}, annotations: {}}
    spec:
      nodeSelector: {}
      securityContext: {}
      tolerations: []
      volumes: []
      priorityClassName: ""
      containers: [{name: main, image: registry.example/sweep:1, args: [], env: [], resources: {}, tty: false}]
