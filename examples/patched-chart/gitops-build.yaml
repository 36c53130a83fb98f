# Someone else's chart has no value for a priority class, and its image must come
# from a mirror. Patch it, and keep no fork.
version: 1
targets:
  - name: guestbook
    # The chart lies here so that the example runs offline. For a published one,
    # give its name as the path, add repo and version, and run `gitops-build lock`.
    path: upstream
    namespace: guestbook
    manifests: rendered.yaml
    postRenderers:
      - kustomize:
          patches:
            - target: {kind: Deployment}
              patch: |
                - op: add
                  path: /spec/template/spec/priorityClassName
                  value: business-critical
          images:
            - name: registry.example.com/guestbook
              newName: mirror.example.com/guestbook
