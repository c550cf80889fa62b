#!/usr/bin/env bash
# manage_vm.sh create | start | stop | delete | status | snapshot | restore | clone: the same as `omnitool vm`.
# It stays in the caller's directory, so that a relative --iso is the caller's.
set -euo pipefail

root=$(dirname -- "$(dirname -- "$(readlink -f -- "$0")")")
for omnitool in "$root/.venv/bin/omnitool" "$root/.venv/Scripts/omnitool.exe" "$(command -v omnitool || true)"; do
    if [[ -x $omnitool ]]; then
        exec "$omnitool" vm "$@"
    fi
done
echo "Error: omnitool is not installed. Run $root/scripts/install, or activate the environment that has it." >&2
exit 2
