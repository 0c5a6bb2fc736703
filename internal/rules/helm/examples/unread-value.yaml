# scene: values
apiVersion: preadmit.dev/v1
kind: HelmValues
metadata: {name: web}
values:
  replicaCont: 3
  image.tag: "1.4"
# want: warning [image.tag]
# want: warning replicaCont
