apiVersion: v2
name: queue-operator
version: 1.2.0
appVersion: 1.2.0
