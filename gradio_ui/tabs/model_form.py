"""Choose a provider, paste its key, test it, pick a model. A key only ever travels from the browser."""

import asyncio
from collections.abc import AsyncIterator
from typing import Any

import gradio as gr

import omnitool
from gradio_ui.preferences import Preferences
from gradio_ui.render import counted
from gradio_ui.tabs.common import QUIETLY, button, card, findings, note, report


class ModelForm:
    def __init__(self, page: gr.Blocks, preferences: Preferences) -> None:
        self._preferences = preferences
        with card("Model", "It sees the screen, and decides each step."):
            choices = [(provider.title, provider.name) for provider in omnitool.providers()]
            provider = gr.Dropdown(choices, label="Provider")
            url = gr.Textbox(label="Address", max_lines=1)
            with gr.Row(elem_classes="with-button"):
                key = gr.Textbox(label="API key", type="password")
                test = button("Test the key", "test-key")
            model = gr.Dropdown([], label="Model", allow_custom_value=True)
            with gr.Row(elem_classes="buttons"):
                save = button("Use this model", "use-model", "primary")
                trial = button("Try it with three small calls", "try-model")
            said = report()
        fields: list[Any] = [provider, url, key, model]
        page.load(self._current, None, fields, **QUIETLY)
        provider.input(self._switch, provider, [url, key, model, said], **QUIETLY)
        gr.on([test.click, key.submit], self._list_models, fields, [model, said], **QUIETLY)
        save.click(self._save, fields, [key, said], **QUIETLY)
        trial.click(self._try, fields, said, **QUIETLY)

    def _provider(self, name: str) -> omnitool.Provider:
        known = omnitool.providers(self._preferences.chat.settings)
        return next((provider for provider in known if provider.name == name.lower()), known[0])

    def _fields(self, provider: omnitool.Provider) -> tuple[Any, Any, Any]:
        """Nothing that was typed for one provider is left in the form for another."""
        chat = self._preferences.chat
        in_use, _, model = chat.model.partition(":")
        url, model = (chat.settings.base_url or "", model) if in_use == provider.name else ("", provider.default_model)
        address = gr.update(value=url, placeholder=provider.url or "https://SERVER/v1")
        return address, self._empty_key(provider), gr.update(choices=[model] * bool(model), value=model or None)

    def _empty_key(self, provider: omnitool.Provider) -> Any:
        needed = "Paste it here" if provider.needs_key else "Only if the server needs one"
        return gr.update(
            value="", placeholder="A key is set. Paste another to replace it" if provider.has_key else needed
        )

    def _current(self) -> tuple[Any, ...]:
        provider = self._provider(self._preferences.chat.model.partition(":")[0])
        return provider.name, *self._fields(provider)

    def _switch(self, provider: str) -> tuple[Any, ...]:
        return *self._fields(self._provider(provider)), ""

    async def _list_models(self, provider: str, url: str, key: str, model: str | None) -> tuple[Any, str]:
        try:
            from_environment = self._preferences.tried(_choice(provider, url, model)).api_key
            key = key.strip() or (from_environment.get_secret_value() if from_environment else "")
            listed = await asyncio.to_thread(omnitool.list_models, provider, url.strip() or None, key or None)
        except omnitool.OmnitoolError as error:
            return gr.skip(), note(str(error), "bad")
        listed.sort(key=lambda each: (each.vision is False, not each.vision, each.name))
        choices = [(each.name + " (text only)" * (each.vision is False), each.name) for each in listed]
        names = [each.name for each in listed]
        value = model if model in names or not names else names[0]
        words = f"The provider answers, and has {counted(len(names), 'model')}. Pick one."
        return gr.update(choices=choices, value=value), note(words, "good")

    async def _save(self, provider: str, url: str, key: str, model: str | None) -> tuple[Any, str]:
        try:
            if not (model or "").strip():
                raise omnitool.InputError("Pick a model, or type its name.")
            self._preferences.tried(choice := _choice(provider, url, model))
            if key.strip():
                omnitool.save_key(provider, key, choice["base_url"])
                choice["api_key"] = None  # or the one from the environment would win
            problem = await self._preferences.apply(choice)
        except omnitool.OmnitoolError as error:
            return gr.skip(), note(str(error), "bad")
        words = problem or f"Saved. Tasks now use {self._preferences.chat.model}."
        return self._empty_key(self._provider(provider)), note(words, "warn" if problem else "good")

    async def _try(self, provider: str, url: str, key: str, model: str | None) -> AsyncIterator[str]:
        try:
            choice = _choice(provider, url, model) | {"fallback": (), "ensemble": ()}
            settings = self._preferences.tried(choice | ({"api_key": key.strip()} if key.strip() else {}))
        except omnitool.OmnitoolError as error:
            yield note(str(error), "bad")
        else:
            async for html in findings(omnitool.check_models(settings)):
                yield html


def _choice(provider: str, url: str, model: str | None) -> dict[str, Any]:
    return {"model": f"{provider}:{(model or '').strip()}", "base_url": url.strip() or None}
