# What the scripts in this folder share. They source it from the checkout's root.
# shellcheck shell=bash disable=SC2034

readonly CACHE_DIR=${XDG_CACHE_HOME:-$HOME/.cache}/qbhdb
readonly LINTERS_DIR=$CACHE_DIR/linters
readonly RELEASE_DIR=${CARGO_TARGET_DIR:-target}/release

say() { printf '%s: %s\n' "${0##*/}" "$*" >&2; }

die() {
  say "$@"
  exit 2
}
