apiVersion: v9
name: unknown-api-version
version: 1.0.0
