replicas: 1
image: example.com/web:1.0
verbs: [get, list]
# Without a password there is no Secret, unless generate is set.
password: ""
generate: false
# dsn puts the password in a ConfigMap, and env in the Deployment.
dsn: false
env: false
hooks: false
