// The routines' list, the editor, and a batch's rows. A batch itself plays under Work, beside the desktop.
import { Problem, fetchText, load, onClick, onFiles, onRoute, request, toast, upload, whileShown } from "./common.js";

export function mount(root) {
  const [list, pane] = [".list", ".routine"].map((selector) => root.querySelector(selector));
  const find = (selector) => pane.querySelector(selector);
  const introduction = pane.innerHTML;
  let current = null;
  const address = (part) => `/routines/${encodeURIComponent(current)}/${part}`;
  const go = (name) => location.replace(`#/routines/open/${encodeURIComponent(name)}`);
  const edited = () => find("[data-do=save]")?.disabled === false;

  async function refresh() {
    await load(list, "/routines");
    for (const entry of list.querySelectorAll(".entry")) entry.ariaCurrent = entry.dataset.name === current;
    if (!current && !pane.ariaBusy && list.querySelector(".entry")) return open(list.querySelector(".entry").dataset.name);
    if (!current) return;
    if (!edited() && (await load(pane, address("page")))) listenForRows();
    await load(find(".batch"), address("batch"));
  }

  function listenForRows() {
    if (find("input[type=file]")) onFiles(find(".player"), (file) => upload(address("rows"), file).finally(refresh));
  }

  function show(name, html) {
    [current, pane.innerHTML, pane.loaded, pane.ticket] = [name, html, null, null];
  }

  async function open(name) {
    if (name !== current) {
      if (edited() && !confirm(`Drop your changes to ${current}?`)) return go(current);
      show(name, "");
    }
    await refresh();
  }

  async function learn(run) {
    if (edited() && !confirm(`Drop your changes to ${current}?`)) return go(current);
    location.replace("#/routines"); // so that a reload does not learn it again
    show(null, '<p class="card empty">Learning the routine…</p>');
    pane.ariaBusy = true;
    try {
      await open(await fetchText(`/routines/learn?${new URLSearchParams({ run })}`, { method: "POST" }));
    } finally {
      pane.ariaBusy = null;
      if (!current) show(null, introduction);
    }
  }

  async function save() {
    try {
      await request(address("text"), { method: "PUT", body: find("textarea").value });
    } catch (problem) {
      find("[role=alert]").textContent = problem.message;
      throw new Problem("The routine was not saved.");
    }
    find("[role=alert]").textContent = "";
    find("[data-do=save]").disabled = true;
    await refresh();
  }

  async function start(verb, wish) {
    const repair = Boolean(find("[data-repair]")?.checked);
    if (edited()) await save();
    const body = JSON.stringify({ ...wish, repair });
    await request(address(verb), { method: "POST", headers: { "Content-Type": "application/json" }, body });
    location.hash = "/work";
  }

  const rowsMarked = (choice) =>
    [...pane.querySelectorAll("[data-row]")].filter((select) => select.value === choice).map((select) => select.dataset.row);
  const commands = {
    save,
    verify: () => start("verify"),
    once: () => start("play", { values: Object.fromEntries([...pane.querySelectorAll(".values input")].map((i) => [i.name, i.value])) }),
    rows: () => start("play", { retry: rowsMarked("retry"), entered: rowsMarked("entered") }),
    restart: () => confirm("Play every row again, also those that are done?") && start("play", { restart: true }),
    async repairs() {
      find("textarea").value = await fetchText(address("repaired"));
      find("[data-do=save]").disabled = false;
      toast("The editor shows the routine with the repairs. Save keeps them.");
    },
    async remove() {
      if (!confirm(`Delete ${current}?`)) return;
      await request(address("text"), { method: "DELETE" });
      show(null, introduction);
      location.replace("#/routines");
      await refresh();
    },
  };

  onClick(pane, "[data-do]", (button) => commands[button.dataset.do]());
  pane.addEventListener("input", ({ target }) => target.matches("textarea") && (find("[data-do=save]").disabled = false));
  addEventListener("beforeunload", (event) => edited() && event.preventDefault());
  onFiles(root.querySelector("aside"), (file) => upload("/routines/import", file).then(go));
  onRoute("routines", (verb, name) => ({ open, learn })[verb]?.(name));
  whileShown(root, refresh, 1000);
}
