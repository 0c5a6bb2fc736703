apiVersion: keda.sh/v1alpha1
kind: ScaledObject
metadata:
  name: web
  namespace: shop
spec:
  scaleTargetRef: {name: web}
  triggers:
  - type: cron
    metadata: {timezone: Europe/Oslo, start: 0 8 * * *, end: 0 24 * * *, desiredReplicas: "5"}
# want: warning spec.triggers[0].metadata.end
