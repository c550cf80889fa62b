"""The page: its tabs, theme and styles."""

from importlib.resources import files

import gradio as gr
from fastapi import FastAPI

from gradio_ui.preferences import Preferences
from gradio_ui.render import static
from gradio_ui.tabs.common import panel
from gradio_ui.tabs.settings import settings_tab
from gradio_ui.tabs.work import work_tab

_STYLES = ("base", "page", "work", "replay", "panels", "routines", "settings")


def mount_page(app: FastAPI, preferences: Preferences) -> None:
    with gr.Blocks(title="omnitool", analytics_enabled=False, fill_width=True) as page:
        panel("shell")
        with gr.Tabs(elem_id="tabs", overflow_behavior="wrap"):
            with gr.Tab("Work", elem_id="work"):
                work_tab(preferences.chat)
            for name in ("Files", "Runs", "Routines", "Parser", "Dashboard"):
                with gr.Tab(name, elem_id=name.lower()):
                    panel(name.lower())
            with gr.Tab("Settings", elem_id="settings") as tab:
                settings_tab(page, tab, preferences)
    gr.mount_gradio_app(
        app,
        page,
        "/",
        # Not as `css`, whose selectors Gradio rewrites.
        head=f"<style>{''.join(static(f'{name}.css') for name in _STYLES)}</style>",
        theme=_theme(),
        favicon_path=str(files("gradio_ui") / "static" / "icon.svg"),
        footer_links=[],
        run_history=False,
        show_error=False,
        ssr_mode=False,
        enable_monitoring=False,
    )


def _theme() -> gr.Theme:
    """Gradio's controls take their colours from base.css, which follows the dark mode by itself."""
    colours = {
        "body_background_fill": "page",
        "body_text_color": "ink",
        "body_text_color_subdued": "quiet",
        "background_fill_primary": "card",
        "background_fill_secondary": "well",
        "block_background_fill": "card",
        "block_title_text_color": "ink",
        "block_info_text_color": "quiet",
        "border_color_primary": "line",
        "input_background_fill": "card",
        "input_border_color": "edge",
        "input_border_color_focus": "accent",
        "input_placeholder_color": "quiet",
        "button_primary_background_fill": "solid",
        "button_primary_background_fill_hover": "solid-hover",
        "button_primary_border_color": "solid",
        "button_secondary_background_fill": "card",
        "button_secondary_background_fill_hover": "well",
        "button_secondary_border_color": "edge",
        "button_secondary_text_color": "ink",
        "button_cancel_background_fill": "card",
        "button_cancel_background_fill_hover": "bad-soft",
        "button_cancel_border_color": "bad",
        "button_cancel_text_color": "bad",
    }
    both_modes = {name + mode: f"var(--{colour})" for name, colour in colours.items() for mode in ("", "_dark")}
    theme = gr.themes.Base(primary_hue="indigo", neutral_hue="slate")
    return theme.set(input_border_width="1px", button_border_width="1px", block_title_text_weight="500", **both_modes)
