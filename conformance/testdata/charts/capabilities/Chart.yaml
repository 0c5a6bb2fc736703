apiVersion: v2
name: capabilities
version: 1.0.0
kubeVersion: '>=1.30.0'
appVersion: '2'
