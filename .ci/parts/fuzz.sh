#!/usr/bin/env bash
# Lints the fuzz targets, which are outside the workspace.
set -euo pipefail
cargo fmt --manifest-path fuzz/Cargo.toml --check
cargo clippy --manifest-path fuzz/Cargo.toml -- -D warnings
