# Set the variable GITOPS_BUILD_IMAGE to an image of yours with git and gitops-build.
# Mark SOPS_AGE_KEY as protected, so that only the release job gets it.
default:
  image: $GITOPS_BUILD_IMAGE

variables:
  GIT_DEPTH: '0'
  GIT_SUBMODULE_STRATEGY: recursive

check:
  rules:
    - if: $CI_PIPELINE_SOURCE == "merge_request_event"
  script:
    - gitops-build check

release:
  rules:
    - if: $CI_COMMIT_BRANCH == $CI_DEFAULT_BRANCH
  resource_group: release
  script:
    - export GITOPS_BUILD_CREDS="$CI_REGISTRY_USER:$CI_REGISTRY_PASSWORD"
    - gitops-build push --strict --to "oci://$CI_REGISTRY_IMAGE/{name}" --tag latest --immutable-tag '{sha}'
