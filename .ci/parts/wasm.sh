#!/usr/bin/env bash
# Checks that the library and the commands compile for a browser, without threads or warnings.
set -euo pipefail
target=wasm32-unknown-unknown
if [ ! -d "$(rustc --print target-libdir --target "$target")" ]; then
    if command -v micromamba >/dev/null; then
        temporary_directory=$(mktemp -d)
        trap 'rm -rf "$temporary_directory"' EXIT
        micromamba create -y -q -p "$temporary_directory/rust" -c conda-forge \
            rust=1.96 "rust-std-$target=1.96"
        export PATH=$temporary_directory/rust/bin:$PATH
        export CARGO_TARGET_DIR=$temporary_directory/target
    else
        rustup target add "$target"
    fi
fi
# Nothing is run, so optimising the procedural macros would only cost time.
RUSTFLAGS="-D warnings" cargo --config 'profile.dev.package."*".opt-level=0' check --locked \
    --target "$target" --no-default-features -p palweave -p palweave-command
