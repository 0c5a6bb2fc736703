apiVersion: v2
name: inner
version: 1.0.0
annotations: {tier: back}
