"""The shop program on a real Xvnc, and a person who answers as told."""

import subprocess
from pathlib import Path

from tests.support.x11 import Form


class Shop(Form):
    def __init__(self, xvnc):
        self.xvnc, self.url, self.log = xvnc, xvnc.url, []
        program = str(Path(__file__).with_name("shop.py"))
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "encoding": "utf-8"}
        self._process = xvnc.launch("/usr/bin/python3", "-X", "utf8", program, **pipes)
        self._attach(self._process.stdin, self._process.stdout)

    def reset(self):
        self.tell("reset")
        self.log.clear()


class Approver:
    def __init__(self, agrees=True, meanwhile=None):
        self.asked, self._agrees, self._meanwhile = [], agrees, meanwhile

    async def approve(self, approval):
        self.asked.append(approval)
        if self._meanwhile:
            await self._meanwhile()
        return self._agrees

    async def answer(self, question):
        return ""
