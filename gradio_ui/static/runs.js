// The list of runs, and the replay of the one in the address.
import { fetchText, load, onClick, onRoute, whileShown } from "./common.js";
import { replay } from "./replay.js";

export function mount(root) {
  const [search, list, pane] = ["input", ".list", ".shown"].map((selector) => root.querySelector(selector));
  let [shown, current] = [100, null];

  function markCurrent() {
    for (const entry of list.querySelectorAll(".entry")) entry.ariaCurrent = entry.dataset.name === current;
  }

  async function refresh() {
    await load(list, `/runs?${new URLSearchParams({ search: search.value, shown })}`);
    markCurrent();
    if (!current && list.querySelector(".entry")) await open(list.querySelector(".entry").dataset.name);
  }

  async function open(name, number = 1) {
    const address = `/runs/${encodeURIComponent((current = name))}`;
    markCurrent();
    const html = await fetchText(`${address}/replay`).catch((problem) => {
      pane.replaceChildren(Object.assign(document.createElement("p"), { className: "empty", textContent: problem.message }));
    });
    if (!html || current !== name) return;
    pane.innerHTML = html;
    replay(pane.firstElementChild, {
      step: (step) => fetchText(`${address}/steps/${step}`),
      picture: (file) => `${address}/files/${encodeURIComponent(file)}`,
    }).show(number);
  }

  onRoute("runs", (name, number) => name && open(name, number));
  onClick(list, ".entry[aria-current=true]", () => open(current)); // it may have grown
  search.addEventListener("input", refresh);
  onClick(list, "[data-shown]", (button) => ((shown = button.dataset.shown), refresh()));
  whileShown(root, refresh, 5000);
}
