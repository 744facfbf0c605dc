#!/usr/bin/env bash
# Lints and type-checks the comparison with other tools.
set -euo pipefail
temporary_directory=$(mktemp -d)
trap 'rm -rf "$temporary_directory"' EXIT
python3 -m venv "$temporary_directory"
"$temporary_directory/bin/pip" install --quiet ruff==0.17.8 mypy==2.5.0 numpy==2.4.6 pillow==13.1.0
"$temporary_directory/bin/ruff" check --no-cache bench
"$temporary_directory/bin/ruff" format --no-cache --check bench
"$temporary_directory/bin/mypy" --cache-dir "$temporary_directory/cache" --strict --ignore-missing-imports bench/peers.py
cargo fmt --manifest-path bench/judge/Cargo.toml --check
cargo clippy --manifest-path bench/judge/Cargo.toml --locked -- -D warnings
