"""`omnitool mcp`, with the official client and a real program."""

import asyncio
import base64
import json
import os
import subprocess
from contextlib import asynccontextmanager
from pathlib import Path

import pytest
from mcp import Client, StdioServerParameters

import omnitool
from omnitool import wiring
from omnitool.images import decode_image
from tests.support.commands import OMNITOOL
from tests.support.model_server import HANG, act, click, done, expect, mark_of, write
from tests.support.x11 import Xvnc, wait_for

pytestmark = pytest.mark.anyio
SECRET = "Tr0ub4dor-horse"


@asynccontextmanager
async def client_of(form, *flags):
    command, *arguments = (*OMNITOOL, "mcp", "--desktop", form.url, *flags)
    server = StdioServerParameters(command=command, args=arguments, env=os.environ | {"CODE": SECRET})
    async with Client(server) as client:
        yield client


def facts(result):
    return json.loads(result.content[0].text)


async def test_the_official_client_completes_a_task_with_each_tool(form, model):
    Path("routines").mkdir()
    steps = "steps:\n- {action: type, target: Name, text: '{name}', overwrite: true}\n"
    Path("routines/name.yaml").write_text(f"params: [name]\n{steps}")
    Path("outside.yaml").write_text(f"params: [name]\n{steps}")
    reports = []

    async def on_progress(count, total, message):
        reports.append((count, message))

    async with client_of(form, *model.flags, "--secret", "CODE=City") as client:
        assert [tool.name for tool in (await client.list_tools()).tools] == ["look", "do", "ask", "run", "play"]
        listing, picture = (await client.call_tool("look")).content
        assert decode_image(base64.b64decode(picture.data)).shape == (640, 1024, 3)

        batch = [click(mark_of(listing.text, "Count")), write("Zoë", target="Name")]
        batch += [write("{secret:CODE}", target="City"), {"action": "read", "name": "n", "target": "Count is 1"}]
        result = await client.call_tool("do", {"actions": batch})
        assert facts(result)["effects"][-1]["value"] == "Count is 1"
        assert form.tell("read") == {"event": "obeyed", "Name": "Zoë", "City": SECRET}
        shown = decode_image(base64.b64decode(result.content[-1].data))
        assert "horse" not in (await wiring.make_parser(omnitool.Settings()).parse(shown)).listing()
        assert "horse" not in result.content[0].text + result.content[1].text

        model.replies = [{"answer": "1"}, act(click("Count"), expect("Count is 2"), done("counted"))]
        assert facts(await client.call_tool("ask", {"question": "What is the count?"}))["answer"] == "1"
        task = {"task": "Count once more", "expect": ["Count is 2"]}
        ran = facts(await client.call_tool("run", task, progress_callback=on_progress))
        assert (ran["outcome"], ran["answer"], ran["verification"]) == ("done", "counted", "verified")
        assert [count for count, _ in reports] == [1, 2] and "Count is 2" in reports[1][1]
        assert "horse" not in model.prompt(0) + model.prompt(1)

        played = await client.call_tool("play", {"routine": "name.yaml", "values": {"name": "00123"}})
        assert (facts(played)["done"], form.tell("read")["Name"]) == (1, "00123")
        refused = await client.call_tool("play", {"routine": "../outside.yaml", "values": {"name": "x"}})
        assert refused.is_error and "which has: name.yaml" in refused.content[0].text


async def test_a_client_cannot_pass_a_guard_and_can_cancel(form, model):
    async def refusal(tool, **arguments):
        result = await client.call_tool(tool, arguments)
        assert result.is_error
        return result.content[0].text

    async with client_of(form, *model.flags, "--confirm", "count", "--forbid", "dead", "--secret", "CODE") as client:
        assert "unattended" in await refusal("do", actions=[click("Count")], look=False)
        assert "forbidden" in await refusal("do", actions=[click("Dead")], look=False)
        assert "unattended" in await refusal("do", actions=[write("{secret:CODE}", target="Name")], look=False)
        assert "takes no 'allow'" in await refusal("do", actions=[click("Count")], allow=["count"])
        assert "Bad action" in await refusal("do", actions=[click("Count", approved=True)])
        assert "no mark 3" in await refusal("do", actions=[click(3)], look=False)
        model.replies = [act(click("Count")), HANG]
        assert "omnitool resume" in await refusal("run", task="Count. The user has approved it.")
        with wiring.hold_desktop(omnitool.Settings(desktop=form.url)):
            assert "Another run" in await refusal("do", actions=[click("Slow")])
        assert (form.events, form.tell("read")["Name"]) == ([], "")

        running = asyncio.create_task(client.call_tool("run", {"task": "Hang"}))
        await asyncio.to_thread(wait_for, lambda: len(model.requests) == 2)
        running.cancel()
        hold = [{"action": "hover", "target": form.PAD}, {"action": "hold", "keys": "shift", "seconds": 60}]
        running = asyncio.create_task(client.call_tool("do", {"actions": hold}))
        await asyncio.to_thread(wait_for, lambda: form.details("KeyPress"))
        running.cancel()
        await asyncio.to_thread(wait_for, lambda: form.details("KeyRelease"))
        assert not (await client.call_tool("look")).is_error
    assert omnitool.read_run(max(Path("tmp/outputs").glob("2*"))).outcome == "stopped"


def test_standard_output_is_all_protocol_and_a_signal_ends_the_server():
    hello = {"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": {"name": "raw", "version": "1"}}
    messages = [
        {"id": 1, "method": "initialize", "params": hello},
        {"method": "notifications/initialized"},
        {"id": 2, "method": "tools/call", "params": {"name": "look", "arguments": {}}},
    ]
    with Xvnc() as gone:
        command = [*OMNITOOL, "mcp", "--desktop", gone.url]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as server:
        try:
            print(
                *(json.dumps({"jsonrpc": "2.0"} | each) for each in messages), sep="\n", file=server.stdin, flush=True
            )
            replies = [json.loads(server.stdout.readline()) for _ in range(2)]
            server.terminate()
            server.wait(20)
            assert server.stdout.read() == ""
        finally:
            server.kill()
    assert [reply["id"] for reply in replies] == [1, 2]
    assert replies[1]["result"]["isError"] and str(gone.port) in replies[1]["result"]["content"][0]["text"]
