// What holds for the whole page: the tab in the address, errors, downloads, and sections that load when unfolded.
import { Problem, load, onClick, request, route, toast } from "./common.js";

function showTab() {
  const button = document.getElementById(`${route()[0] || "work"}-button`);
  if (button?.ariaSelected === "false") button.click();
}

// Through a request of our own, so that a refusal is shown and not saved as the file.
async function download(link, event) {
  event.preventDefault();
  link.ariaBusy = true;
  const response = await request(link.href).finally(() => (link.ariaBusy = false));
  const name = decodeURIComponent(response.headers.get("Content-Disposition").split("''")[1]);
  const href = URL.createObjectURL(await response.blob());
  Object.assign(document.createElement("a"), { href, download: name }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}

export function mount() {
  history.replaceState(null, "", location.pathname + location.search.replace(/token=[^&]*&?/, "").replace(/^\?$/, "") + location.hash);
  addEventListener("hashchange", showTab);
  showTab();
  onClick(document, "#tabs [role=tab]", (tab) => {
    const name = tab.id.replace("-button", "");
    if (route()[0] !== name) location.hash = `/${name}`;
  });
  onClick(document, "a[data-download]", download);
  onClick(document, "[data-detach]", (button) =>
    request(`/chat/attached?name=${encodeURIComponent(button.dataset.detach)}`, { method: "DELETE" }),
  );
  document.addEventListener(
    "toggle",
    ({ target }) => target.open && target.dataset.source && load(target.lastElementChild, target.dataset.source),
    true,
  );
  addEventListener("unhandledrejection", (event) => {
    if (!(event.reason instanceof Problem)) return;
    event.preventDefault();
    toast(event.reason.message);
  });
}
