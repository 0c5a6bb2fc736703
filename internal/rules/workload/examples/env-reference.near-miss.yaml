apiVersion: v1
kind: Pod
metadata: {name: web}
spec:
  containers:
  - name: web
    image: example/web:1
    env:
    - {name: CACHE_HOST, value: cache}
    - {name: CACHE_URL, value: "redis://$(CACHE_HOST)/2"}
