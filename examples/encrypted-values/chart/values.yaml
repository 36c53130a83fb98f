replicas: 1
image: registry.example.com/orders:1.4.0
password: ""
