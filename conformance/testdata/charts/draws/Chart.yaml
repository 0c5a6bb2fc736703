apiVersion: v2
name: draws
version: 1.0.0
