"""Runs many episodes into one folder. Each result is on disk as it comes, so a session that was cut off goes on."""

import os
from collections.abc import Callable, Iterator, Sequence
from contextlib import aclosing, contextmanager
from datetime import datetime
from itertools import count
from pathlib import Path
from typing import Any, cast

from filelock import FileLock, Timeout
from pydantic import ValidationError

from omnitool.errors import DesktopError, InputError, StorageError, explain
from omnitool.fleet import Spread
from omnitool.gym.episode import FORMAT_VERSION, Episode, Result, run_episode
from omnitool.runs.recovery import end_with_whole_line
from omnitool.settings import Settings

RESULTS = "results.jsonl"
_FALSE_STARTS_TO_STOP = 3


async def run_session(
    episodes: Sequence[Episode],
    settings: Settings,
    folder: Path,
    spread: Spread,
    on_result: Callable[[Result], None] = lambda result: None,
) -> list[Result]:
    """The episodes' results, in their order. Those that the folder has already are not run again."""
    with _holding(folder):
        results = {result.key: result for result in read_results(folder) if not result.false_start}
        for episode in episodes:
            if episode.key in results and results[episode.key].setup != episode.setup(settings):
                raise InputError(
                    f"{folder} has a result for {episode.task.name} with another task, model or settings. "
                    "Name a new folder with --out."
                )
        waiting = [episode for episode in episodes if episode.key not in results]
        settings = settings.model_copy(update={"run_folder": folder.absolute() / "runs"})
        false_starts = 0
        async with aclosing(cast(Any, spread(run_episode, waiting, settings))) as coming:
            async for result in coming:
                _append(folder / RESULTS, result)
                results[result.key] = result
                on_result(result)
                false_starts = false_starts + 1 if result.false_start else 0
                if false_starts == _FALSE_STARTS_TO_STOP:
                    raise DesktopError(f"{false_starts} tasks in a row could not start. The last: {result.answer}")
    return [results[episode.key] for episode in episodes]


def read_results(folder: Path) -> list[Result]:
    """A last line that was cut off is left out."""
    try:
        *lines, _ = (folder / RESULTS).read_bytes().split(b"\n")
        results = [Result.model_validate_json(line) for line in lines]
    except FileNotFoundError:
        return []
    except OSError as error:
        raise InputError(f"Cannot read {folder / RESULTS}: {error.strerror}") from None
    except ValidationError as error:
        raise InputError(f"{folder / RESULTS} is damaged: {explain(error)}") from None
    if any(result.format_version > FORMAT_VERSION for result in results):
        raise InputError(f"{folder} was written by a newer omnitool.")
    return results


def new_folder(parent: Path) -> Path:
    name = f"{datetime.now():%Y%m%d_%H%M%S}"
    for number in count(1):
        try:
            (folder := parent / (name if number == 1 else f"{name}_{number}")).mkdir(parents=True)
            break
        except FileExistsError:
            continue
        except OSError as error:
            raise InputError(f"Cannot make a folder in {parent}: {error.strerror}") from None
    return folder


@contextmanager
def _holding(folder: Path) -> Iterator[None]:
    lock = FileLock(folder / ".lock", thread_local=False)
    try:
        lock.acquire(blocking=False)
        if (folder / RESULTS).exists():
            end_with_whole_line(folder / RESULTS)
    except Timeout:
        raise InputError(f"Another command is writing to {folder}.") from None
    except OSError as error:
        raise InputError(f"Cannot write to {folder}: {error.strerror}") from None
    try:
        yield
    finally:
        lock.release()


def _append(path: Path, result: Result) -> None:
    try:
        with path.open("ab") as file:
            file.write(result.model_dump_json().encode() + b"\n")
            file.flush()
            os.fsync(file.fileno())
    except OSError as error:
        raise StorageError(f"Cannot write {path}: {error.strerror}") from None
