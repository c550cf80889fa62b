#!/usr/bin/env bash
# Forwards to omnibox/manage_vm.sh.
exec "$(dirname -- "$(readlink -f -- "$0")")/omnibox/manage_vm.sh" "$@"
