apiVersion: v1
entries:
  cache:
  - apiVersion: v2
    created: "2026-12-25T20:49:33.988969613Z"
    digest: f7060e1ca785d354d7c96055cb3d81091b22ed74e9848c68756aea07c1388282
    name: cache
    urls:
    - cache-1.2.0.tgz
    version: 1.2.0
generated: "2026-12-25T20:49:33.988310302Z"
