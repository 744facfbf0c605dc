#!/usr/bin/env bash
# Lints all JavaScript, and checks the types of all but the tests.
set -euo pipefail
npm ci --no-audit --no-fund
npm run lint
npm run types
