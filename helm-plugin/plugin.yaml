# Helm 4 takes a post-renderer only as a plugin. Install this folder with
# `helm plugin install`, and keep gitops-build on PATH.
apiVersion: v1
type: postrenderer/v1
name: gitops-build
version: 1.0.0
runtime: subprocess
runtimeConfig:
  platformCommand:
    - command: gitops-build
      args: [post-render]
