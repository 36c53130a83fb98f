version: 1
targets:
  - path: clusters/*
    recursive: true
    strict: true
    root: .
