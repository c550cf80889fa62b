"""A scripted person, and short ways to act and to run on a desktop."""

import json
from contextlib import asynccontextmanager

import omnitool
from omnitool import api, wiring
from omnitool.executor.person import Control

WAIT = {"action": "wait", "seconds": 0}


class Someone:
    """Gives `replies` in turn. A function among them is called with what was asked."""

    def __init__(self, *replies):
        self.replies, self.asked = list(replies), []

    async def approve(self, request):
        self.asked.append(request)
        reply = self.replies.pop(0)
        return reply(request) if callable(reply) else reply

    answer = approve


@asynccontextmanager
async def executor_on(form, control=None, **settings):
    settings = omnitool.Settings(desktop=form.url, **settings)
    async with omnitool.open_desktop(settings) as desktop:
        yield wiring.make_executor(settings, desktop, oversight=wiring.make_oversight(settings, control))


async def play(executor, *actions, seen=None):
    return [effect async for effect in executor.run(omnitool.parse_actions(json.dumps(actions)), seen)]


async def run_on(form, model, *replies, control=None, **settings):
    model.replies = list(replies)
    settings = omnitool.Settings.load(**{"desktop": form.url} | model.settings | settings)
    return await api.run_async("Fill in the form", settings, control=control)


async def resume(run, model, *replies, person=None):
    model.replies = list(replies)
    return await api.resume_async(run.folder, control=Control(person))


def story(run):
    return "\n".join([run.answer, *(step.recount() for step in run.steps)])
