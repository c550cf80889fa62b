// The file list and the viewer, which both follow changes.
import { load, onClick, onFiles, onRoute, request, upload, whileShown } from "./common.js";

const SHOWN_BYTES = 1_000_000;
const create = (tag, properties) => Object.assign(document.createElement(tag), properties);

function decode(bytes) {
  const encoding = { "255,254": "utf-16le", "254,255": "utf-16be" }[bytes.slice(0, 2).join()];
  if (encoding) return new TextDecoder(encoding).decode(bytes);
  if (bytes.includes(0)) return null;
  try {
    return new TextDecoder("utf-8", { fatal: true }).decode(bytes, { stream: true });
  } catch {
    return new TextDecoder("windows-1252").decode(bytes);
  }
}

// One value, or one a line. Numbers keep their digits.
function indented(text) {
  const indent = (json) => JSON.stringify(JSON.parse(json, (_, value, { source } = {}) => (typeof value === "number" && source ? JSON.rawJSON(source) : value)), null, 2);
  for (const parts of [[text], text.trim().split("\n")]) {
    try {
      return parts.map(indent).join("\n");
    } catch {}
  }
  return text;
}

async function textView(address) {
  const response = await request(address, { headers: { Range: `bytes=0-${SHOWN_BYTES}` } });
  const bytes = new Uint8Array(await response.arrayBuffer());
  const text = decode(bytes.slice(0, SHOWN_BYTES));
  if (text === null) return create("p", { className: "empty", textContent: "This kind of file cannot be shown. Download it to open it." });
  const more = bytes.length > SHOWN_BYTES ? "\n\n… Download the file to see the rest." : "";
  return create("pre", { textContent: (/\.jsonl?$/i.test(address) ? indented(text) : text) + more });
}

const VIEWS = {
  image: (src) => create("img", { src, alt: "The file" }),
  audio: (src) => create("audio", { src, controls: true }),
  video: (src) => create("video", { src, controls: true }),
  pdf: (src) => create("iframe", { src, title: "The file" }),
};

export function mount(root) {
  const [list, header, viewer] = [".list", "header", ".viewer"].map((selector) => root.querySelector(selector));
  let [run, address, drawn] = ["", null, null];

  async function view() {
    const entries = [...list.querySelectorAll(".entry")];
    for (const each of entries) each.ariaCurrent = each.dataset.address === address;
    const entry = entries.find((each) => each.dataset.address === address);
    if (!entry) return;
    const { kind, stamp, address: wanted } = entry.dataset;
    // The guest tells only sizes, so its small texts are read again each time.
    const unsure = kind === "text" && wanted.startsWith("/desktop/") && parseInt(stamp) < SHOWN_BYTES;
    if (drawn === wanted + stamp && !unsure) return;
    const empty = parseInt(stamp) === 0 && create("p", { className: "empty", textContent: "This file is empty." });
    const content = empty || (kind === "text" ? await textView(wanted) : VIEWS[kind](`${wanted}?v=${stamp}`));
    if (wanted !== address) return;
    if (!content.isEqualNode(viewer.firstChild)) viewer.replaceChildren(content);
    drawn = wanted + stamp;
    header.hidden = false;
    header.querySelector("h2").textContent = entry.querySelector(".title").textContent;
    header.querySelector("a").href = `${wanted}?save=1`;
  }

  async function refresh() {
    await load(list, `/files?${new URLSearchParams({ run })}`);
    await view();
  }

  onRoute("files", (name = "") => ((run = name), refresh()));
  onClick(list, ".entry", (entry) => ((address = entry.dataset.address), view()));
  onFiles(root, (file) => upload("/chat/attached", file).then(refresh));
  whileShown(root, refresh, 1000);
}
