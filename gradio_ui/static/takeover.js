// Turns the person's pointer and keys into the desktop's terms. Each key is sent whole, so none can stay held.

const BUTTONS = ["left", "middle", "right"];
const NAMED = /^(Enter|Tab|Backspace|Escape|Delete|Insert|Home|End|Page(Up|Down)|Arrow\w+|F\d+|ContextMenu|PrintScreen)$/;
const NOTCH = [100, 3, 1]; // in pixels, lines and pages
const MAC = navigator.platform.startsWith("Mac");

function held(event) {
  const keys = { ctrl: event.ctrlKey || (MAC && event.metaKey), alt: event.altKey, shift: event.shiftKey, win: !MAC && event.metaKey };
  return Object.keys(keys).filter((name) => keys[name]);
}

// The chord that a key press stands for; nothing if it makes text, which comes as an input event.
function chord(event) {
  const modifiers = held(event);
  if (NAMED.test(event.key)) return [...modifiers, event.key.replace(/Context|Arrow/, "").toLowerCase()].join("+");
  const composes = event.getModifierState("AltGraph") || (MAC && event.altKey && !event.ctrlKey && !event.metaKey);
  if (composes || event.key.length > 1 || modifiers.every((name) => name === "shift")) return null;
  const key = /[ -~]/.test(event.key) ? event.key : event.code.replace(/^(Key|Digit)/, ""); // as on a Russian layout
  return [...modifiers, key === " " ? "space" : key].join("+");
}

export function passInput(picture, keys, send) {
  const place = (event) => {
    const box = picture.getBoundingClientRect();
    const scale = picture.dataset.width / box.width;
    return [Math.floor((event.clientX - box.left) * scale), Math.floor((event.clientY - box.top) * scale)];
  };
  const pointer = (action, event) =>
    send({ action, target: place(event), button: BUTTONS[event.button] ?? "left", hold: held(event).join("+") || null });

  picture.addEventListener("pointermove", (event) => pointer("move", event));
  picture.addEventListener("pointerdown", (event) => {
    if (event.button >= BUTTONS.length || !keys.checkVisibility()) return;
    pointer("down", event);
    event.preventDefault();
    picture.setPointerCapture(event.pointerId);
    keys.focus();
  });
  picture.addEventListener("pointerup", (event) => pointer("up", event));
  picture.addEventListener("pointercancel", () => send("release"));
  picture.addEventListener("contextmenu", (event) => keys.checkVisibility() && event.preventDefault());
  addEventListener("blur", () => send("release"));

  let rolled = 0;
  picture.addEventListener("wheel", (event) => {
    const sideways = Math.abs(event.deltaX) > Math.abs(event.deltaY);
    rolled += (sideways ? event.deltaX : event.deltaY) / NOTCH[event.deltaMode];
    const notches = Math.trunc(rolled);
    rolled -= notches;
    if (keys.checkVisibility()) event.preventDefault();
    if (!notches) return;
    const direction = (sideways ? ["left", "right"] : ["up", "down"])[Number(notches > 0)];
    const hold = held(event).join("+") || null;
    send({ action: "scroll", target: place(event), direction, amount: Math.min(Math.abs(notches), 50), hold });
  });

  keys.addEventListener("keydown", (event) => {
    const pressed = !event.isComposing && chord(event);
    if (!pressed) return;
    event.preventDefault();
    send({ action: "key", keys: pressed });
  });
  const flush = (event) => {
    if (event.isComposing || !keys.value) return;
    send({ action: "type", text: keys.value });
    keys.value = "";
  };
  keys.addEventListener("input", flush);
  keys.addEventListener("compositionend", flush);
}
