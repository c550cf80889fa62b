// The live picture. A frame is asked for only when the last one is being drawn, and in view, so none queues up.
import { connect, isShown, onClick, toast, whileShown } from "./common.js";
import { passInput } from "./takeover.js";

export function mount(root) {
  const [desktop, picture, status, keys] = [".desktop", "img", "p", "textarea"].map((s) => root.querySelector(s));
  let [owed, drawing] = [false, Promise.resolve()];

  async function askForFrame() {
    if (owed && isShown(root)) owed = (send("next"), false);
  }

  function tellRoom() {
    const room = Math.round(picture.parentElement.clientWidth * devicePixelRatio);
    if (room) send({ room });
  }

  function showProblem(text) {
    status.textContent = text;
    picture.hidden = Boolean(text);
  }

  function setTaken(taken) {
    desktop.classList.toggle("taken", taken);
    if (taken) keys.focus();
  }

  async function draw(frame) {
    owed = true;
    askForFrame(); // the server encodes the next one while this one is decoded
    const earlier = picture.src;
    picture.src = URL.createObjectURL(frame);
    showProblem("");
    await picture.decode().catch(() => {});
    URL.revokeObjectURL(earlier);
  }

  function message(data) {
    if (data instanceof Blob) drawing = drawing.then(() => draw(data));
    else if ("problem" in data) drawing = drawing.then(() => showProblem(data.problem));
    else if ("width" in data) picture.dataset.width = data.width;
    else if ("taken" in data) setTaken(data.taken);
    else toast(data.notice);
  }

  const send = connect("/live", {
    message,
    opened: () => ((owed = true), tellRoom(), askForFrame()),
    closed: () => (showProblem("omnitool has stopped."), setTaken(false)),
  });
  new ResizeObserver(tellRoom).observe(picture.parentElement);
  whileShown(root, askForFrame);
  passInput(picture, keys, (input) => desktop.classList.contains("taken") && send(input));

  const commands = {
    take: () => send("take over"),
    give: () => send("hand back"),
    enlarge: () => (document.fullscreenElement ? document.exitFullscreen() : desktop.requestFullscreen()),
    paste: () =>
      navigator.clipboard.readText().then(
        (text) => (send({ action: "type", text }), keys.focus()),
        () => toast("The browser did not let the page read your clipboard."),
      ),
  };
  onClick(root, "[data-do]", (button) => commands[button.dataset.do]());
  onClick(root, "[data-keys]", (button) => (send({ action: "key", keys: button.dataset.keys }), keys.focus()));
}
