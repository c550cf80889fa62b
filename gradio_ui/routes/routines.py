"""Routines: learn one from a run, edit it, and play it once or over rows."""

import asyncio
from pathlib import PurePath

from fastapi import APIRouter, HTTPException, Request, Response
from fastapi.responses import HTMLResponse
from pydantic import BaseModel

import omnitool
from gradio_ui.conversation import Conversation, OnChange, Turn
from gradio_ui.library import Library
from gradio_ui.render import render
from gradio_ui.routes.bodies import read_body
from gradio_ui.routes.serving import download


class Play(BaseModel):
    values: dict[str, str] | None = None
    """For playing once. None plays the uploaded rows."""
    repair: bool = False
    restart: bool = False
    retry: list[int] = []
    entered: list[int] = []


def library_routes(chat: Conversation, library: Library) -> APIRouter:
    routes = APIRouter(prefix="/routines", default_response_class=HTMLResponse)

    @routes.get("")
    def listing() -> str:
        return render("routines/list", names=library.names(), folder=library.folder)

    @routes.post("/learn")
    async def learn(run: str) -> str:
        opened = omnitool.OpenRun(chat.settings.run_folder, run)
        routine = await omnitool.learn(opened.folder, chat.settings)
        name = library.new_name(opened.run.task)
        library.write(name, omnitool.dump_routine(routine.model_copy(update={"name": name})).encode())
        return name

    @routes.put("/import")
    async def take_file(name: str, request: Request) -> str:
        text = await read_body(request, name)
        library.write(stem := library.new_name(PurePath(name).stem), text)
        return stem

    @routes.get("/{name}/page")
    def page(name: str) -> str:
        try:
            routine, problem = omnitool.load_routine(library.path(name)), ""
        except omnitool.InputError as error:
            routine, problem = None, str(error)
        facts = {"name": name, "text": library.text(name), "path": library.path(name), "chat": chat}
        provable = omnitool.can_prove(chat.settings, None)
        return render("routines/page", routine=routine, problem=problem, provable=provable, **facts)

    @routes.get("/{name}/text")
    def text(name: str) -> Response:
        return download(f"{name}.yaml", library.text(name).encode())

    @routes.put("/{name}/text")
    async def save(name: str, request: Request) -> None:
        await asyncio.to_thread(library.write, library.path(name).stem, await read_body(request, name))

    @routes.delete("/{name}/text")
    def delete(name: str) -> None:
        library.delete(name)

    return routes


def batch_routes(chat: Conversation, library: Library) -> APIRouter:
    routes = APIRouter(prefix="/routines/{routine}", default_response_class=HTMLResponse)

    def is_playing(routine: str) -> bool:
        return chat.busy and chat.turns[-1].routine == routine

    @routes.put("/rows")
    async def take_rows(routine: str, name: str, request: Request) -> None:
        content = await read_body(request, name)
        if is_playing(routine):
            raise omnitool.InputError("This routine is playing. Stop it, or wait for it to end.")
        await asyncio.to_thread(library.take_rows, routine, name, content)

    @routes.get("/batch")
    async def batch(routine: str) -> str:
        return render("routines/batch", name=routine, desk=library.desk(routine), playing=is_playing(routine))

    @routes.get("/results")
    def results(routine: str) -> Response:
        batch = library.desk(routine).batch
        if not (batch and batch.results_file and batch.results_file.is_file()):
            raise HTTPException(404)
        return download(batch.results_file.name, batch.results_file.read_bytes())

    @routes.post("/play")
    async def play(routine: str, wish: Play) -> None:
        loaded, desk = omnitool.load_routine(library.path(routine)), library.desk(routine)
        if wish.values is None and not desk.rows:
            raise omnitool.InputError("Upload a file of rows first.")
        manner = omnitool.Manner() if wish.repair and chat.model else omnitool.Manner(repairs=0)
        rows = desk.rows if wish.values is None else None
        order = omnitool.Order(
            wish.values or {}, rows, restart=wish.restart, retry=wish.retry, entered=wish.entered, manner=manner
        )
        turn = Turn(f"Play {routine} " + (f"over {rows.name}" if rows else "once"), "routine", routine=routine)

        def show(batch: omnitool.Batch) -> None:
            turn.batch = batch
            if rows or not desk.rows:
                desk.batch, desk.played = batch, True
            chat.changes.announce()

        async def work(_: OnChange) -> None:
            settings = (
                await asyncio.to_thread(omnitool.choose_model, chat.settings) if manner.repairs else chat.settings
            )
            show(await omnitool.play(loaded, settings, order, show, control=chat.control))

        chat.start(turn, work)

    @routes.post("/verify")
    async def verify(routine: str) -> None:
        text, loaded = library.text(routine), omnitool.load_routine(library.path(routine))
        turn = Turn(f"Verify {routine} in a new, empty sandbox", "routine", routine=routine)

        async def work(_: OnChange) -> None:
            if problem := await omnitool.prove(loaded, chat.settings, None, chat.control):
                raise omnitool.InputError(f"Not verified: {problem}")
            # Added to the text as it is, which keeps the person's comments; and not to one that was edited meanwhile.
            if text == library.text(routine) and not loaded.verified and "\nsteps:" in text and "verified:" not in text:
                library.write(routine, text.replace("\nsteps:", "\nverified: true\nsteps:", 1).encode())
            turn.said = "Verified from a clean start."

        chat.start(turn, work)

    @routes.get("/repaired")
    def repaired(routine: str) -> Response:
        batch = library.desk(routine).batch
        if not (batch and batch.edited):
            raise HTTPException(404)
        return download(f"{routine}.yaml", batch.edited.read_bytes())

    return routes
