// Parses a screenshot, and ties the table's rows to their places on it.
import { fetchText, isShown, onClick, onFiles, upload } from "./common.js";

const boxOf = (row) => row.dataset.box.split(",").map(Number);
const area = ([left, top, right, bottom]) => (right - left) * (bottom - top);

export function mount(root) {
  const [result, status] = [".result", "[role=status]"].map((selector) => root.querySelector(selector));

  async function show(parsing) {
    status.textContent = "Parsing…";
    result.innerHTML = await parsing.finally(() => (status.textContent = ""));
  }

  function point(row) {
    const outline = result.querySelector(".outline");
    result.querySelector(".chosen")?.classList.remove("chosen");
    if (!outline || (outline.hidden = !row)) return;
    const [left, top, right, bottom] = boxOf(row).map((edge) => 100 * edge);
    outline.style.inset = `${top}% ${100 - right}% ${100 - bottom}% ${left}%`;
    row.classList.add("chosen");
    row.scrollIntoView({ block: "nearest" });
  }

  function rowUnder({ target, offsetX, offsetY }) {
    const [x, y] = [offsetX / target.width, offsetY / target.height];
    const holds = ([left, top, right, bottom]) => left <= x && x <= right && top <= y && y <= bottom;
    const rows = [...result.querySelectorAll("[data-box]")].filter((row) => holds(boxOf(row)));
    return rows.sort((one, other) => area(boxOf(one)) - area(boxOf(other)))[0];
  }

  const parse = (file) => show(upload("/parser/file", file));
  onFiles(root, parse);
  addEventListener("paste", ({ clipboardData: { files } }) => isShown(root) && files.length && parse(files[0]));
  onClick(root, "[data-desktop]", () => show(fetchText("/parser/desktop", { method: "POST" })));
  result.addEventListener("pointermove", (event) => point(event.target.matches("img") ? rowUnder(event) : event.target.closest("[data-box]")));
}
