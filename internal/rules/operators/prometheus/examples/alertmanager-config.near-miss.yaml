apiVersion: monitoring.coreos.com/v1alpha1
kind: AlertmanagerConfig
metadata: {name: shop}
spec:
  route:
    receiver: team
    routes: [{receiver: "null", matchers: [{name: alertname, value: Watchdog}]}]
  receivers: [{name: team}, {name: "null"}]
