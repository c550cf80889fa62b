"""The scratch window for X11 and macOS. It is run as source text, and imports nothing of ours."""

import json


def main() -> None:
    import tkinter as tk

    root = tk.Tk()
    root.title("omnitool doctor")
    root.configure(background="black")
    # Away from the pointer, which has to arrive by our move.
    root.geometry(f"520x100+{100 if root.winfo_pointerx() > 220 else 300}+120")
    root.attributes("-topmost", True)
    target = tk.Frame(root, background="#ff00ff")
    target.place(x=30, y=20, width=16, height=16)
    field = tk.Entry(root)
    field.place(x=10, y=60, width=500)
    clicks = 0

    def show(hovered: bool = False) -> None:
        focused = clicks and root.focus_get() is field
        target.configure(background="#00ffff" if focused else "#00ff00" if hovered and not clicks else "#ff00ff")

    def click(_: object) -> None:
        nonlocal clicks
        clicks += 1
        if clicks > 1:
            root.quit()
        field.focus_force()
        show()

    target.bind("<Enter>", lambda _: show(hovered=True))
    target.bind("<Leave>", lambda _: show())
    target.bind("<ButtonRelease-1>", click)
    for event in ("<FocusIn>", "<FocusOut>"):
        field.bind(event, lambda _: show() if clicks else None)
    root.protocol("WM_DELETE_WINDOW", root.quit)
    root.after(40_000, root.quit)
    root.mainloop()
    print(json.dumps(field.get()))


if __name__ == "__main__":
    main()
