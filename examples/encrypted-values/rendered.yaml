apiVersion: v1
data:
  PASSWORD: ENC[AES256_GCM,data:lqANF0rirvkXeiinil7GfxvEvIb4pfDx9gh9LA==,iv:XXThmGCmD0Pb7/kuPrmLaa0DUzCTkhzh1+IlP+Zn6iY=,tag:+8n2hTM/e+OORXGnjGmuYA==,type:str]
kind: Secret
metadata:
  name: orders
  namespace: orders
sops:
  age:
  - enc: |
      -----BEGIN AGE ENCRYPTED FILE-----
      YWdlLWVuY3J5cHRpb24ub3JnL3YxCi0+IFgyNTUxOSA4UTl1a0o0MHhEYlpsYU92
      V0FoUEM1bjZtNmdSMXlGeU5ZNGM4WmM2eVJBCm41MW9ndnFkRUZqRXF0a2FlVU5r
      YmpKUFlGWnJtOWhaY2JTd2QxSlZBc0UKLS0tIHUyaVlVUXcxbjkrMnNPdHpBcGFy
      YlNra0FQS2JiUTJmcmJlZEFGK1pRTDQKCM468RIdX4YwiLtitHxm6hboqkyn+bjz
      EWThlyh/1Ucf/5kNgcszuW04r1qLXAJOOeqlsyxx08ePmaIPsSOlzQ==
      -----END AGE ENCRYPTED FILE-----
    recipient: age159tav0a35fruh0eu39c4tl6qx5du5v00kpn9g8ztpss74sfzjc7q38dcfy
  encrypted_regex: ^(data|stringData)$
  lastmodified: "2026-12-25T09:15:08Z"
  mac: ENC[AES256_GCM,data:D9cOUFkl5do0sEaaxkGQevTofQ/wUXk3FlJcRwUZncq3d7HNn/XpRk/WSLOjfl+AAbCeJAfcDbeoC5+mqRvRZ/S+0/FJcEznKHNUsfN9NwHnlbwKotfyz6o6UDNn2S9L8RCMAmfZeXjtGvunrTlJbxoeIl6OyzRKeH1KUK5is3E=,iv:IMy+fNbfSfEwc84DKy4suRm05EgoreUSbBzsGLd9P8s=,tag:3GVUymHkq+UpUnmCgzFYCw==,type:str]
  version: 3.13.3
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: orders
  namespace: orders
spec:
  replicas: 1
  selector:
    matchLabels:
      app: orders
  template:
    metadata:
      labels:
        app: orders
    spec:
      containers:
      - envFrom:
        - secretRef:
            name: orders
        image: registry.example.com/orders:1.4.0
        name: orders
