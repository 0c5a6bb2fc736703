apiVersion: v2
name: newer-function
version: 1.0.0
