apiVersion: v1
kind: Pod
metadata: {name: web}
spec:
  containers:
  - name: web
    image: example/web:1
    env:
    - {name: CACHE_HOST, value: cache}
    - {name: CACHE_URL, value: "redis://$(CAHCE_HOST)/2"}
# want: warning spec.containers[0].env[1].value
