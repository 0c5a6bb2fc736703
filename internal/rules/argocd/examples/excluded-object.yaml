# scene: deployed
apiVersion: discovery.k8s.io/v1
kind: EndpointSlice
metadata: {name: database}
addressType: IPv4
# want: warning
