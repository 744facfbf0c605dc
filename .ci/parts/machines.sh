#!/usr/bin/env bash
# Checks that the embedded players are what their sources assemble to.
set -euo pipefail
players=crates/palweave/players
temporary_directory=$(mktemp -d)
trap 'rm -rf "$temporary_directory"' EXIT
shellcheck "$players/assemble.sh"
"$players/assemble.sh" "$temporary_directory"
diff -r "$temporary_directory" "$players/stubs"
