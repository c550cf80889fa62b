"""Measuring and improving the agent: tasks with checkers, best-of-N and tuning."""
