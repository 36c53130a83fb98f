#!/usr/bin/env bash
# Puts gitops-build on a job's PATH: "release" downloads the one that matches the
# action's ref if there is one, and "source" builds the action's own code.
set -euo pipefail

fail() {
  echo "::error title=gitops-build::$1"
  exit 2
}

# Git Bash's tar takes the colon of a Windows path for a host.
temp=$(cd "$RUNNER_TEMP" && pwd)
# A job may use the action several times, and at several refs.
name=gitops-build-$(printf %s "$GITHUB_ACTION_PATH" | cksum | cut -d ' ' -f 1)
bin=$temp/$name
mkdir -p "$bin"

download() {
  curl --silent --show-error --location --retry 3 --output "$2" --write-out '%{http_code}' \
    "$GITHUB_SERVER_URL/$ACTION_REPOSITORY/releases/download/$ACTION_REF/$1"
}

sha256() {
  if command -v sha256sum >/dev/null; then sha256sum; else shasum -a 256; fi | cut -d ' ' -f 1
}

install_release() {
  local os arch archive status
  case $RUNNER_OS in
    Linux) os=linux ;;
    macOS) os=darwin ;;
    Windows) os=windows ;;
    *) return 0 ;;
  esac
  case $RUNNER_ARCH in
    X64) arch=amd64 ;;
    ARM64) arch=arm64 ;;
    *) return 0 ;;
  esac
  archive=gitops-build_${ACTION_REF#v}_${os}_$arch.tar.gz
  status=$(download checksums.txt "$bin/checksums.txt")
  [[ $status != 404 ]] || return 0
  [[ $status == 200 ]] || fail "The release $ACTION_REF answers $status. Run the job again."
  status=$(download "$archive" "$bin/$archive")
  [[ $status == 200 ]] || fail "$archive answers $status. Run the job again."
  grep -qxF "$(sha256 <"$bin/$archive")  $archive" "$bin/checksums.txt" ||
    fail "$archive does not have the SHA-256 in checksums.txt. Do not use this release."
  tar -xzf "$bin/$archive" -C "$bin"
  touch "$bin/installed"
}

case $1 in
  release)
    if [[ ! -e $bin/installed && -n $ACTION_REPOSITORY && -n $ACTION_REF ]]; then
      install_release
    fi
    cache=${GITOPS_BUILD_CACHE:-$RUNNER_TEMP/gitops-build-cache}
    echo "$RUNNER_TEMP/$name" >>"$GITHUB_PATH"
    echo "GITOPS_BUILD_CACHE=$cache" >>"$GITHUB_ENV"
    {
      echo "installed=$([[ -e $bin/installed ]] && echo true || echo false)"
      echo "go=$(sed -n 's/^go \([0-9.]*\).*/\1/p' "$GITHUB_ACTION_PATH/go.mod")"
      echo "cache=$cache"
    } >>"$GITHUB_OUTPUT"
    ;;
  source)
    CGO_ENABLED=0 GOWORK=off go build -C "$GITHUB_ACTION_PATH" -buildvcs=false -o "$RUNNER_TEMP/$name/" ./cmd/gitops-build
    touch "$bin/installed"
    ;;
esac
