# scene: values
replicaCont: 3
image.tag: "1.4"
# want: warning [image.tag]
# want: warning replicaCont
