"""Lessons from finished runs, kept in their folders and offered to later runs of a like task."""

from pathlib import Path

from omnitool.runs.step import Run


def keep_lesson(run: Run) -> None:
    pass


def lessons_for(task: str, run_folder: Path) -> str:
    return ""
