"""The guest helper. It runs inside a guest, on the standard library alone; see docs/guest-helper.md."""
