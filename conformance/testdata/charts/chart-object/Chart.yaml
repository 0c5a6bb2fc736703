apiVersion: v2
name: chart-object
version: 1.0.0
appVersion: "2"
