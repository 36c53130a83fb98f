replicas: 1
image: registry.example.com/guestbook:1.4.0
