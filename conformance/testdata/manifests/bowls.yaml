apiVersion: demo.example/v1
kind: Bowl
metadata: {name: soup, labels: {}, annotations: {use: soup}}
spec:
  width: 20
  description: null
  volume: 1000m
  weight: 0.4
  notes: {lost: on the way}
  sketch: {free: null, lines: [1], scale: {to: 2, lost: true}}
  stamps: {maker: us}
  orders: [{for: them, address: {town: here}}]
  shelves: [top, bottom]
  rim: {gilded: false}
  coats: [{glaze: salt}, {}]
  spouts: [{port: 1}, {port: 1, protocol: UDP}]
---
apiVersion: demo.example/v1
kind: Bowl
metadata: {name: rice, finalizers: [demo.example/wash]}
spec: {width: 10, depth: 8, coats: [{firing: {cone: 10}}]}
---
# A server-side apply refuses each of these values.
apiVersion: demo.example/v1
kind: Bowl
metadata: {name: cracked}
spec: {width: "12", volume: 0.5, weight: null, stamps: {year: 2020}, coats: [{glaze: null}]}
---
apiVersion: demo.example/v1
kind: Bowl
metadata: {name: bare, annotations: {}}
spec: {width: 5, depth: 0, description: "", stamps: {}, shelves: [], sketch: {}, rim: {}, coats: []}
