import { load, whileShown } from "./common.js";

export function mount(root) {
  whileShown(root, () => load(root.querySelector(".dashboard"), "/dashboard"), 30_000);
}
