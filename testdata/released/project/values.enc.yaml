password: ENC[AES256_GCM,data:hHj0uA9iXWyYRm9qY2JjbkAShie7,iv:kP4B3kJXVN21j/PXdY5YknLQGBZo7bAlGNq1+i6YYUo=,tag:MFSuDMlVhzUzSHPutPGD9A==,type:str]
sops:
    age:
        - enc: |
            -----BEGIN AGE ENCRYPTED FILE-----
            YWdlLWVuY3J5cHRpb24ub3JnL3YxCi0+IFgyNTUxOSBCTUhWOEw4TnBGa20vK1dr
            TXppQi82Nmdjak11ZXhQS0NCbTU5dzZiV1VVCmtKS2N5c3BWNFZPbWI5NzkrVWlx
            Wm4wQzl1VnVKeG1tTEFpYzh5QVNRVjQKLS0tIHVTenN1U0dTb1NyWnRmUnVLMUNy
            VmxHQWMyS3hjdGk1aHZiQ1V2bVhWN1EKozItNu9lzwLyB0qZV4muj6QCxtrboR2N
            rcDsBF+i+PlJ7GV+eJ5G6RK36XBENsLlHbNkjiaXxJQyt8xdMphfzw==
            -----END AGE ENCRYPTED FILE-----
          recipient: age1hxvrxm9nwu7f5vvya4s5rqucfej62tlzjl8d4kyc5mgvu0kcwstqf0k4wy
    lastmodified: "2026-12-25T20:49:34Z"
    mac: ENC[AES256_GCM,data:Yi/nqtO0Bmk3EZ70lmANOXxzTcJogEEqGH4jeSWeB1WUN6Dxg9lF4pdfinEpew4RycHij3MM5kKCquuRpzyAk4YeF96vxRkkCbrkKkFGzs63BrwZ0JShbkTxGucNievyz+GF5DdcsiaITZBwqgwe7rpeVvANMWlNMaQMyZUxxyo=,iv:aPS/tnuVbL9zS3eZmUrfkPji4anuaFevkjQyNjS/LLM=,tag:W/22sTZZsZx6Io8/sUP5SQ==,type:str]
    unencrypted_suffix: _unencrypted
    version: 3.13.1
