"""Programs that run inside the sandbox, on its own Python. They import nothing of ours."""
