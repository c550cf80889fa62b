"""Runs many episodes into one folder. Each result is on disk as it comes, so a session that was cut off goes on."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import aclosing, contextmanager, suppress
from datetime import datetime
from pathlib import Path

from pydantic import ValidationError

from omnitool.errors import DesktopError, InputError, explain
from omnitool.files import append_line, end_with_whole_line, held, numbered, reading, writing
from omnitool.fleet import Spread
from omnitool.gym.episode import FORMAT_VERSION, Episode, Result, run_episode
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
        async with aclosing(spread(run_episode, waiting, settings)) as coming:
            async for result in coming:
                append_line(folder / RESULTS, result.model_dump(mode="json"))
                results[result.key] = result
                on_result(result)
                false_starts = false_starts + 1 if result.false_start else 0
                if false_starts == _FALSE_STARTS_TO_STOP:
                    raise DesktopError(f"{false_starts} tasks in a row could not start. The last: {result.answer}")
    return [results[episode.key] for episode in episodes]


def read_results(folder: Path) -> list[Result]:
    """A last line that was cut off is left out."""
    lines: list[bytes] = []
    with reading(folder / RESULTS), suppress(FileNotFoundError):
        *lines, _ = (folder / RESULTS).read_bytes().split(b"\n")
    try:
        results = [Result.model_validate_json(line) for line in lines]
    except ValidationError as error:
        raise InputError(f"{folder / RESULTS} is damaged: {explain(error)}") from None
    if any(result.format_version > FORMAT_VERSION for result in results):
        raise InputError(f"{folder} was written by a newer omnitool.")
    return results


def new_folder(parent: Path) -> Path:
    with writing(parent, InputError):
        parent.mkdir(parents=True, exist_ok=True)
        for folder in numbered(parent / f"{datetime.now():%Y%m%d_%H%M%S}"):
            with suppress(FileExistsError):
                folder.mkdir()
                break
    return folder


@contextmanager
def _holding(folder: Path) -> Iterator[None]:
    with held(folder / ".lock", InputError(f"Another command is writing to {folder}.")):
        with writing(folder / RESULTS, InputError), suppress(FileNotFoundError):
            end_with_whole_line(folder / RESULTS)
        yield
