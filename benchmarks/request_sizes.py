"""Model calls, request sizes and repeated prefixes over a 50-step run, in each way of pointing.

    python -m benchmarks.request_sizes

The desktop (Xvnc with a form), the parser, the loop and the SDKs are real. The model is a script with replies of a
realistic length, of which every 25th is unusable, so these figures say nothing about a model's skill.
"""

import asyncio
import itertools
import json
import os
import re
import sys
import tempfile
from statistics import mean

import omnitool
from tests.support.model_server import act, click, done, write
from tests.support.providers import Provider, batch, tool, use
from tests.support.x11 import Form, Xvnc

STEPS = 50
WAYS = {
    "marks": ("compatible", "any", "marks"),
    "coordinates": ("compatible", "any", "coordinates"),
    "native-anthropic": ("anthropic", "claude-sonnet-5-6", "native"),
    "native-openai": ("openai", "gpt-6.2-sol", "native"),
}


def as_read(request):
    """A request in the order in which a provider caches it, without the markers that move."""
    parts = [request.get(name) for name in ("tools", "instructions", "system", "messages", "input")]
    return json.dumps(parts).replace(', "cache_control": {"type": "ephemeral"}', "")


def measure(requests):
    """From the first request of each step."""
    whole = [as_read(request) for request in requests]
    text = [re.sub(r"/9j/[\w+/=]+", "", each) for each in whole]
    figures = {}
    for name, sent in (("bytes", whole), ("text", text)):
        shares = [len(os.path.commonprefix(pair)) / len(pair[1]) for pair in itertools.pairwise(sent)]  # noqa: RUF071
        figures |= {
            f"{name} at step 10": len(sent[9]),
            f"{name} at step 50 / step 10": len(sent[49]) / len(sent[9]),
            f"{name} at the largest step / step 10": max(map(len, sent)) / len(sent[9]),
            f"{name} that repeats the last prefix": mean(shares),
        }
    return figures


def reply(way, number, elements):
    if number == STEPS:
        return [tool("done", answer="counted")] if way.startswith("native") else act(done())
    box = next(each["bbox"] for each in elements() if each["content"] == "Count") if number > 1 else None
    x, y = (round((box[0] + box[2]) * 512), round((box[1] + box[3]) * 320)) if box else (600, 500)
    if way == "native-anthropic":
        return [use("left_click", coordinate=[x, y])]
    if way == "native-openai":
        return [batch({"type": "click", "button": "left", "x": x, "y": y})]
    reasoning = (
        f"The counter shows {number - 2} and the form is still open, so I fill in the name and press Count again."
    )
    ledger = {"is_progress_being_made": {"reason": "the count went up", "answer": True}}
    actions = write(f"Customer {number}", target="Name", overwrite=True), click("Count" if way == "marks" else [x, y])
    return act(
        *actions, reasoning=reasoning, ledger=ledger, plan=["Fill in the name", "Count"] if number == 1 else None
    )


async def play(way, folder):
    name, model, pointing = WAYS[way]
    server, runs, firsts = Provider(name), [], {}

    def answer(request):
        number = len(runs[0].steps) + 1
        firsts.setdefault(number, request)
        return (
            "Let me think." if len(server.requests) % 25 == 0 else reply(way, number, lambda: runs[0].steps[0].elements)
        )

    server.replies = [answer] * 3 * STEPS
    with Xvnc() as xvnc:
        options = server.settings(model, pointing=pointing, desktop=Form(xvnc).url, run_folder=folder, lessons=False)
        run = await omnitool.run_async(
            "Enter a customer and press Count, 49 times.", omnitool.Settings.load(**options), runs.append
        )
    server.close()
    assert (run.outcome, len(run.steps), server.broken) == ("done", STEPS, []), run.answer
    return {"calls a step": run.totals.calls / STEPS} | measure(list(firsts.values()))


if __name__ == "__main__":
    for way in sys.argv[1:] or WAYS:
        with tempfile.TemporaryDirectory() as folder:
            figures = asyncio.run(play(way, folder))
        print(way, *(f"  {name}: {round(value, 2)}" for name, value in figures.items()), sep="\n", flush=True)
