apiVersion: v1
kind: Secret
metadata:
    name: secrets
    namespace: flux-system
stringData:
    PRIVATE_DOMAIN: ENC[AES256_GCM,data:2mvFyojPvjiAscH6cmwSTcaB1l9hZ8dZMA==,iv:+PMSZIZoMzImBMwHMBdHxhQoPJbHL08uUkoSm4DLO+0=,tag:ozz69vATyg0bZD9xXnQyqg==,type:str]
sops:
    age:
        - enc: |
            -----BEGIN AGE ENCRYPTED FILE-----
            YWdlLWVuY3J5cHRpb24ub3JnL3YxCi0+IFgyNTUxOSBPRHNKdWxnMStldUk0VVh0
            UUVudlk0a1ZlbWNxaVR3ZnhrVVpsSEQydEVrCmVZTi9JUlpqOFV0a2ZRWU5QTk5Q
            YUxqNzBMT055K21tUUtuWTlZaWkxa2MKLS0tIGdOcGlSTDhMQ0VhWVJUSjYwOTlv
            bnZ4YjhTdG9KNE1JajdVWGN4Y0dlQlUKvXmig/OxdJmYJWf1D+H8T/3GB+xuLnu0
            ryhpteKnWKwQ1Fwo197HeNC+R8OT0BKryzgQjWoQ3Ou6IUX7WfsVhg==
            -----END AGE ENCRYPTED FILE-----
          recipient: age159tav0a35fruh0eu39c4tl6qx5du5v00kpn9g8ztpss74sfzjc7q38dcfy
    encrypted_regex: ^(data|stringData)$
    lastmodified: "2026-12-25T17:37:20Z"
    mac: ENC[AES256_GCM,data:Zpv4b0BfQMYCSIu7kMonQ+YYIsPToyR8R+H5/hjVmr/Q90rw7pqQj4BD7c8WrcOEsELeo63cSuPGUeg3tN+aKOXPtX89PBWbe4OEWGwcbbYCQVAPsfAZym/yus+NaOl2U1oqdqoIX8vX8tZHvITy0JPuWZCSVc5f+toFe0PIQMQ=,iv:8FzAfFA3tdjG1qtxHxcZglZAUwQIjoHxFk+tb08KdWw=,tag:i0fP23/5RkYgAaKiF0EVQA==,type:str]
    version: 3.13.1
