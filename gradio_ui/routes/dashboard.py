"""What `omnitool stats` computes, as plots."""

from contextlib import suppress
from datetime import date, timedelta

from fastapi import APIRouter
from fastapi.responses import HTMLResponse

import omnitool
from gradio_ui.conversation import Conversation
from gradio_ui.render import render

_DAYS = 14


def dashboard_routes(chat: Conversation) -> APIRouter:
    routes = APIRouter(default_response_class=HTMLResponse)

    @routes.get("/dashboard")
    def dashboard() -> str:
        stats = omnitool.collect_stats(chat.settings.run_folder)
        return render("dashboard/plots", stats=stats, days=_latest_days(stats), drift=omnitool.drift())

    return routes


def _latest_days(stats: omnitool.Stats) -> list[tuple[str, dict[str, int]]]:
    """Up to the last day with a run, with the empty days between."""
    last = date.today()
    with suppress(ValueError):
        last = date.fromisoformat(max(day for day in stats.days if day[:1].isdigit()))
    days = (str(last - timedelta(back)) for back in reversed(range(min(_DAYS, last.toordinal()))))
    return [(day, stats.days.get(day, {})) for day in days]
