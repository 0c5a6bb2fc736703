apiVersion: v2
name: misspelled-chart-field
version: 1.0.0
appVersion: "2"
