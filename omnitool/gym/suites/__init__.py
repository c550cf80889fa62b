"""The built-in tasks. Each is a function from a seeded random source to a task."""
