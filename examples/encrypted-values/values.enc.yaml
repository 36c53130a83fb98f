password: ENC[AES256_GCM,data:qOIVmslePOaKz9rmDJoIVFiFnQ==,iv:sZglK05zCEdKfEVDQJRjUUHraTdF5AlnguaV+53QP9s=,tag:SvE+LvOwnPPppoZRUpdQIQ==,type:str]
sops:
    age:
        - enc: |
            -----BEGIN AGE ENCRYPTED FILE-----
            YWdlLWVuY3J5cHRpb24ub3JnL3YxCi0+IFgyNTUxOSBlcW50Z0ZZbkRYU3BVMXZY
            MlZvbG1XMitrVTNMbFU2dWV0dno0Wm1xNURrCkE0TDAvVHFudzU3aFlZNTM3amRT
            TGQ0d0tVU0g1RFFabmdLTzNWdFBETk0KLS0tIHNyekFqUm02VFFGY2lvRGh0Q05r
            RzFjVmdYTU5hRm4zbFdndlFQcGRQVlEKNg2SJcwCf6tXy6/+YU4Vv+qrzLk0XrP3
            lZo8ki9VAScdxb7LsABsOcYiXnzLHaJNg+ccaaqtq8kNcFvvjQiKDg==
            -----END AGE ENCRYPTED FILE-----
          recipient: age159tav0a35fruh0eu39c4tl6qx5du5v00kpn9g8ztpss74sfzjc7q38dcfy
    lastmodified: "2026-12-25T09:14:57Z"
    mac: ENC[AES256_GCM,data:CPIDeYTWhyHy9wONt09w/vQLcYkSscGcd3O/w87OYfDWa/f16cJ4UZjjdKocpGJvI2l5kmk8S2XnFuvNSzMLM7C/1CMgESqmq1XSpgYKdfAw53OWeSkEbjZ2AxcQgmo2fskEpQeO/vfr9uZEo91HBY8CR+dRMQilkmmng/YStFI=,iv:btbIYn0xm7hALgjAIf680Q4n/LlsVeTP+CG/sF8dmVA=,tag:AkW5ObI/QSyNtjxVdt3dPw==,type:str]
    unencrypted_suffix: _unencrypted
    version: 3.13.1
