#!/usr/bin/env bash
# Checks the licences of all dependencies against deny.toml.
set -euo pipefail
temporary_directory=$(mktemp -d)
trap 'rm -rf "$temporary_directory"' EXIT
export PATH=$PATH:$temporary_directory/tools/bin
if ! command -v cargo-deny >/dev/null; then
    # conda-forge's build installs in seconds, whereas compiling takes minutes.
    if command -v micromamba >/dev/null; then
        micromamba create -y -q -p "$temporary_directory/tools" -c conda-forge cargo-deny=0.19.0
    else
        cargo install --quiet --locked --debug --root "$temporary_directory/tools" cargo-deny@0.19.0
    fi
fi
cargo deny --workspace --locked check licenses
