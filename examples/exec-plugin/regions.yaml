apiVersion: example.com/v1
kind: Regions
metadata:
  name: regions
  annotations:
    config.kubernetes.io/function: |
      exec:
        path: ./regions.sh
