// What the panels share. HTML comes from the server's templates, which escape all text.

export const MAX_FILE_BYTES = 32 * 2 ** 20;

export function toast(message) {
  const note = Object.assign(document.createElement("p"), { textContent: message, role: "alert" });
  document.querySelector(".toasts").replaceChildren(note);
  setTimeout(() => note.remove(), 8000);
}

// Rejects with the server's own words, which the shell shows if nobody else does.
export async function request(address, options) {
  const response = await fetch(address, options).catch(() => Promise.reject(new Problem("omnitool does not answer.")));
  if (!response.ok) throw new Problem(response.status === 404 ? "That is no longer there." : await response.text());
  return response;
}

export class Problem extends Error {}

export const fetchText = async (address, options) => (await request(address, options)).text();

// Leaves the element alone if nothing is new, and drops an answer that a later request has overtaken.
export async function load(element, address) {
  const ticket = (element.ticket = {});
  const html = await fetchText(address);
  if (element.ticket !== ticket || element.loaded === html) return false;
  element.innerHTML = element.loaded = html;
  return true;
}

export async function upload(address, file) {
  if (file.size > MAX_FILE_BYTES) throw new Problem(`${file.name} is over the limit of 32 MB for a file.`);
  return fetchText(`${address}?name=${encodeURIComponent(file.name)}`, { method: "PUT", body: file });
}

// Files that are picked with the zone's input, or dropped on it.
export function onFiles(zone, take) {
  const input = zone.querySelector("input[type=file]");
  const takeAll = async (files) => {
    for (const file of files) await take(file).catch((problem) => toast(problem.message));
  };
  input.addEventListener("change", () => takeAll([...input.files]).finally(() => (input.value = "")));
  zone.addEventListener("dragover", (event) => {
    event.preventDefault();
    zone.classList.add("dropping");
  });
  zone.addEventListener("dragleave", () => zone.classList.remove("dropping"));
  zone.addEventListener("drop", (event) => {
    zone.classList.remove("dropping");
    if (!event.dataTransfer.files.length) return;
    event.preventDefault();
    takeAll([...event.dataTransfer.files]);
  });
}

export function onClick(root, selector, act) {
  root.addEventListener("click", (event) => {
    const target = event.target.closest(selector);
    if (target) act(target, event);
  });
}

export const isShown = (element) => !document.hidden && element.checkVisibility();

// Calls `refresh` whenever the element comes into view, and then every `ms` while it stays there.
export function whileShown(element, refresh, ms) {
  let running = false;
  const tick = async () => {
    if (running || !isShown(element)) return;
    running = true;
    await refresh().catch(() => {}); // the status in the header says when the server is gone
    running = false;
  };
  new IntersectionObserver(tick).observe(element);
  document.addEventListener("visibilitychange", tick);
  if (ms) setInterval(tick, ms);
}

// The address "#/runs/NAME/3" is the tab "runs" with the details [NAME, "3"].
export const route = () => location.hash.split("/").slice(1).map(decodeURIComponent);

export function onRoute(tab, follow) {
  const check = () => route()[0] === tab && follow(...route().slice(1));
  addEventListener("hashchange", check);
  check();
}

// A socket that connects again by itself. Returns the function that sends.
export function connect(path, { opened, message, closed }) {
  let socket;
  const open = () => {
    socket = new WebSocket(new URL(path, location.origin.replace(/^http/, "ws")));
    socket.onopen = () => opened?.();
    socket.onmessage = ({ data }) => message(typeof data === "string" ? JSON.parse(data) : data);
    socket.onclose = () => {
      closed();
      setTimeout(open, 1000);
    };
  };
  open();
  return (value) => socket.readyState === WebSocket.OPEN && socket.send(JSON.stringify(value));
}
