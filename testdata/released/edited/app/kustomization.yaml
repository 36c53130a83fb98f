namespace: shop
helmCharts:
  - {name: cache, repo: "http://127.0.0.1:18080", version: 1.x, releaseName: cache}
configMapGenerator:
  - {name: settings, literals: [color=red]}
