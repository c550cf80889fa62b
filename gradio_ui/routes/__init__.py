"""Plain routes, for what Gradio's round trips would make too slow."""
