# A CRD with each feature that decides what is stored.
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: bowls.demo.example}
spec:
  group: demo.example
  scope: Namespaced
  names: {kind: Bowl, plural: bowls}
  versions:
  - name: v1
    served: true
    storage: true
    subresources: {status: {}}
    schema:
      openAPIV3Schema:
        type: object
        properties:
          status: {type: object, properties: {fired: {type: boolean}}}
          spec:
            type: object
            required: [width]
            x-kubernetes-validations: [{rule: self.width >= self.depth, message: a bowl is wider than deep}]
            properties:
              width: {type: integer, minimum: 1, description: How wide the bowl is.}
              depth: {type: integer, default: 1}
              description: {type: string, nullable: true, default: plain}
              volume: {x-kubernetes-int-or-string: true, pattern: "^[0-9.]+m?$"}
              weight: {type: number}
              notes: {type: object}
              orders: {type: array, x-kubernetes-preserve-unknown-fields: true, items: {type: object}}
              sketch: {type: object, x-kubernetes-preserve-unknown-fields: true, properties: {scale: {type: object, properties: {to: {type: integer}}}}}
              stamps: {type: object, additionalProperties: {type: string}}
              shelves: {type: array, x-kubernetes-list-type: set, items: {type: string}}
              rim:
                type: object
                x-kubernetes-map-type: atomic
                properties: {style: {type: string, default: round}, gilded: {type: boolean}}
              coats:
                type: array
                items:
                  type: object
                  properties:
                    glaze: {type: string, enum: [ash, salt], default: ash}
                    firing: {type: object, default: {}, properties: {cone: {type: integer, default: 6}}}
              spouts:
                type: array
                x-kubernetes-list-type: map
                x-kubernetes-list-map-keys: [port, protocol]
                items:
                  type: object
                  required: [port]
                  properties: {port: {type: integer}, protocol: {type: string, default: TCP}, bore: {type: integer, default: 2}}
