apiVersion: opentelemetry.io/v1alpha1
kind: Instrumentation
metadata:
  name: default
  namespace: shop
spec:
  sampler:
    type: parentbased_traceidratio
    argument: "25"
# want: error spec.sampler.argument
