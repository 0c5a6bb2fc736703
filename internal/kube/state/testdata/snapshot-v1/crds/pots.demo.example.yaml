apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: pots.demo.example
spec:
  group: demo.example
  names:
    kind: Pot
    listKind: PotList
    plural: pots
    singular: pot
  scope: Namespaced
  versions:
  - name: v1
    schema:
      openAPIV3Schema:
        properties:
          size:
            type: integer
        type: object
    served: true
    storage: true
