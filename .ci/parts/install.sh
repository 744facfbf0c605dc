#!/usr/bin/env bash
# Installs the command outside the checkout, from the packaged crates and from git, and runs the
# main job with each.
set -euo pipefail
checkout=$PWD
temporary_directory=$(mktemp -d)
trap 'rm -rf "$temporary_directory"' EXIT
export CARGO_TARGET_DIR=$temporary_directory/target
cargo package --workspace --locked --no-verify --quiet
cd "$temporary_directory"
patch_flags=()
for archive in target/package/*.crate; do
    tar -xzf "$archive"
    directory=$(basename "$archive" .crate)
    name=${directory%%-[0-9]*}
    [ "$name" = palweave-cli ] ||
        patch_flags+=(--config "patch.crates-io.$name.path='$PWD/$directory'")
done
# This puts the unpublished crates into the lock file, and keeps every other version.
cargo fetch --quiet --manifest-path palweave-cli-*/Cargo.toml "${patch_flags[@]}"
cargo install --quiet --root packaged --locked --path palweave-cli-* "${patch_flags[@]}"
cargo install --quiet --root cloned --locked --git "file://$checkout" palweave-cli
for root in packaged cloned; do
    "$root/bin/palweave" weave palweave-cli-*/samples/{day,night}.png -o "$root.gif"
done
cmp packaged.gif cloned.gif
