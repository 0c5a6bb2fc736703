# A field behind a feature gate that is off in 1.34.
apiVersion: apps/v1
kind: StatefulSet
metadata: {name: mill}
spec:
  selector: {matchLabels: {a: b}}
  updateStrategy:
    rollingUpdate:
      maxUnavailable: 3
  template: {metadata: {labels: {a: b}}, spec: {containers: [{name: c, image: i}]}}
