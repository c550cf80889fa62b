// The chat. The server pushes the parts that have changed, and the order of the log's entries.
import { connect, onFiles, toast, upload } from "./common.js";

const STATUS = {
  idle: "Ready",
  running: "Working",
  paused: "Paused",
  waiting: "Waiting for you",
  taken: "Taken over",
  recording: "Saving",
  gone: "omnitool has stopped",
};
const NEAR_END_PX = 80;

function showState(state, flags = {}) {
  Object.assign(document.body.dataset, { state, ...flags });
  document.querySelector(".status").textContent = STATUS[state];
  document.title = state === "waiting" ? "Waiting for you · omnitool" : "omnitool";
  const hint = ["idle", "gone"].includes(state) ? "What should be done?" : "Add to the task, or correct it";
  document.querySelector("#task textarea")?.setAttribute("placeholder", hint);
}

function showPart(name, html) {
  const slot = document.querySelector(`#work [data-part=${name}]`);
  const folded = slot.querySelector("details")?.open === false;
  slot.innerHTML = html;
  if (folded) slot.querySelector("details")?.removeAttribute("open");
  slot.querySelector(".current")?.scrollIntoView({ block: "nearest" });
}

export function mount(root) {
  const log = root.querySelector(".log");
  const entries = new Map();
  let following = true;
  const follow = () => following && (log.scrollTop = log.scrollHeight);

  function update({ state, flags, order, parts, notice }) {
    if (notice) return toast(notice);
    const listed = new Set(order);
    for (const [id, entry] of entries) if (!listed.has(id)) entries.delete(id), entry.remove();
    for (const [id, html] of Object.entries(parts)) {
      if (!listed.has(id)) showPart(id, html);
      else {
        if (!entries.has(id)) entries.set(id, document.createElement("div"));
        entries.get(id).innerHTML = html;
        following ||= id.endsWith("-task") || html.includes("data-prompt=");
      }
    }
    let next = log.firstChild;
    for (const entry of order.map((id) => entries.get(id))) {
      if (entry === next) next = next.nextSibling;
      else log.insertBefore(entry, next);
    }
    showState(state, flags);
    follow();
  }

  const send = connect("/chat", { message: update, closed: () => showState("gone") });
  // Only the person's own scrolling decides whether the log stays at its end.
  for (const kind of ["wheel", "touchmove", "keyup", "pointerup"]) {
    const look = () => (following = log.scrollHeight - log.scrollTop - log.clientHeight < NEAR_END_PX);
    log.addEventListener(kind, () => setTimeout(look, 150), { passive: true });
  }
  log.addEventListener("load", follow, true);
  new ResizeObserver(follow).observe(log);
  log.addEventListener("submit", (event) => {
    event.preventDefault();
    const text = event.submitter?.value || event.target.querySelector("input")?.value;
    if (text) send({ prompt: event.target.dataset.prompt, text });
  });
  onFiles(document.getElementById("chat-column"), (file) => upload("/chat/attached", file));
}
