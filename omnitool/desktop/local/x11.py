"""Input on X11, through XTEST.

This uses python-xlib, which pynput is built on, and not pynput itself: that can reach only the display named when it
was imported, and sends characters as synthetic events, which many programs ignore.
"""

from contextlib import redirect_stdout, suppress
from io import StringIO

from Xlib import X, error
from Xlib.display import Display

from omnitool.actions import Button, Direction
from omnitool.desktop.local.hands import NO_WAYLAND, Release
from omnitool.desktop.local.x11_keyboard import X11Keyboard
from omnitool.desktop.local.x11_requests import cursor_is_i_beam
from omnitool.errors import DesktopError
from omnitool.screen import Point

_BUTTONS: dict[Button, int] = {"left": 1, "middle": 2, "right": 3}
_WHEEL: dict[Direction, int] = {"up": 4, "down": 5, "left": 6, "right": 7}


class X11Hands:
    def __init__(self, display: str | None) -> None:
        try:
            with redirect_stdout(StringIO()):  # it prints a warning where there is no X authority
                self._x = Display(display)
        except (error.DisplayError, error.ConnectionClosedError, error.XauthError, OSError) as problem:
            raise DesktopError(
                f"The X display {display} cannot be opened ({problem}). "
                "Check that it is running, and that XAUTHORITY names its authority file."
            ) from None
        self._x.set_error_handler(lambda *_: None)  # such as a ping to a window that has closed
        self._root = self._x.screen().root
        if refusal := self._refusal(display):
            self._x.close()
            raise DesktopError(refusal)
        self._x.xfixes_query_version()
        self._keyboard = X11Keyboard(self._x)
        self.hold_key = self._keyboard.hold_key
        self.check_typable = self._keyboard.check_typable
        self.type_some = self._keyboard.type_some

    def position(self) -> Point | None:
        reply = self._root.query_pointer()
        return (reply.root_x, reply.root_y) if reply.same_screen else None

    def over_text(self) -> bool:
        with suppress(error.XError):  # the server withholds the cursor of a program that has ended
            return cursor_is_i_beam(self._x)
        return False

    def move(self, point: Point) -> None:
        self._x.xtest_fake_input(X.MotionNotify, root=self._root, x=point[0], y=point[1])
        self._x.sync()

    def click(self, button: Button, count: int) -> None:
        for _ in range(count):
            self._hold(_BUTTONS[button])()

    def wheel(self, direction: Direction, notches: int) -> None:
        for _ in range(notches):
            self._hold(_WHEEL[direction])()

    def hold_button(self, button: Button) -> Release:
        return self._hold(_BUTTONS[button])

    def close(self) -> None:
        try:
            self._keyboard.close()
            self._x.sync()
        finally:
            self._x.close()

    def _hold(self, meaning: int) -> Release:
        mapping = self._x.get_pointer_mapping()  # swapped for the left hand, or for natural scrolling
        number = mapping.index(meaning) + 1 if meaning in mapping else meaning

        def send(event: int) -> None:
            self._x.xtest_fake_input(event, number)
            self._x.sync()

        send(X.ButtonPress)
        return lambda: send(X.ButtonRelease)

    def _refusal(self, display: str | None) -> str | None:
        extensions = self._x.list_extensions()
        if "XWAYLAND" in extensions or any(name.startswith("XWAYLAND") for name in self._outputs()):
            return NO_WAYLAND
        if missing := [name for name in ("XTEST", "XKEYBOARD", "XFIXES") if name not in extensions]:
            return f"The X display {display} lacks the {missing[0]} extension. Start it with +extension {missing[0]}."
        return None

    def _outputs(self) -> list[str]:
        """Older Xwayland gives itself away only by these names."""
        if not self._x.has_extension("RANDR"):
            return []
        resources = self._root.xrandr_get_screen_resources_current()
        return [self._x.xrandr_get_output_info(each, resources.config_timestamp).name for each in resources.outputs]
