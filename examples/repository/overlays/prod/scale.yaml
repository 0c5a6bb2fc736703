# The misspelled key is there for preadmit check to find.
apiVersion: apps/v1
kind: Deployment
metadata:
  name: shop
spec:
  replica: 3
