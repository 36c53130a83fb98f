replicas: 1
image: registry.example.com/operator:1.4.0
