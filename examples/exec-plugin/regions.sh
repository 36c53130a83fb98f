#!/bin/sh
# A generator: it prints one ConfigMap for each region.
set -eu
for region in east west; do
  cat <<YAML
---
apiVersion: v1
kind: ConfigMap
metadata:
  name: region-$region
data:
  endpoint: https://$region.shop.example.com
YAML
done
