// The true boxes of a generated page, in CSS pixels. Returns {texts, controls, ignored}.
() => {
  const edges = (r) => [r.left, r.top, r.right, r.bottom];
  const meet = (a, b) => [Math.max(a[0], b[0]), Math.max(a[1], b[1]), Math.min(a[2], b[2]), Math.min(a[3], b[3])];
  const empty = (b) => b[2] - b[0] < 1 || b[3] - b[1] < 1;
  const layers = [...document.querySelectorAll(".layer")];
  const covers = layers.map((layer) => edges(layer.getBoundingClientRect()));
  const pen = new OffscreenCanvas(64, 64).getContext("2d");
  const found = { texts: [], controls: [], ignored: [] };

  // What scrolling panes and higher windows leave of a box.
  function visible(node, box) {
    box = meet(box, [0, 0, innerWidth, innerHeight]);
    for (let parent = node.parentElement; parent !== document.body; parent = parent.parentElement)
      if (getComputedStyle(parent).overflow === "hidden") box = meet(box, edges(parent.getBoundingClientRect()));
    for (const cover of covers.slice(layers.indexOf(node.closest(".layer")) + 1)) {
      if (empty(meet(box, cover))) continue;
      const [l, t, r, b] = box;
      const rests = [[l, t, cover[0], b], [cover[2], t, r, b], [l, t, r, cover[1]], [l, cover[3], r, b]];
      const area = (rest) => (empty(rest) ? 0 : (rest[2] - rest[0]) * (rest[3] - rest[1]));
      box = rests.sort((x, y) => area(y) - area(x))[0];
    }
    return box;
  }

  function add(list, node, whole, role, text) {
    const box = visible(node, whole);
    if (empty(box)) return;
    const width = box[2] - box[0], height = box[3] - box[1];
    const cut = width < whole[2] - whole[0] - 1;
    if (height < 0.8 * (whole[3] - whole[1]) || (cut && width < height)) return found.ignored.push(box);
    const owner = node.closest("[data-role]");
    const states = new Set(owner?.dataset.states.split(" ").filter(Boolean));
    if (node.closest(".off")) states.add("disabled");
    const ownsHit = owner && !node.closest(".c") && (text !== undefined || owner.dataset.role === "icon");
    const hit = ownsHit ? edges(owner.getBoundingClientRect()) : null;
    list.push({ box, role, states: [...states], hit, text: cut ? null : (text ?? null) });
  }

  for (const node of document.querySelectorAll("t")) {
    if (!node.textContent.trim()) continue;
    const style = getComputedStyle(node), rect = node.getBoundingClientRect();
    pen.font = `${style.fontStyle} ${style.fontWeight} ${style.fontSize} ${style.fontFamily}`;
    const { fontBoundingBoxAscent: ascent, actualBoundingBoxAscent: capital } = pen.measureText("H");
    const baseline = rect.top + ascent;
    const role = node.closest("[data-role]")?.dataset.role ?? "text";
    add(found.texts, node, [rect.left, baseline - 1.2 * capital, rect.right, baseline + 0.35 * capital], role, node.textContent);
  }
  for (const node of document.querySelectorAll(".c"))
    add(found.controls, node, edges(node.getBoundingClientRect()), node.dataset.role);
  for (const node of document.querySelectorAll("i")) {
    if (node.closest(".c") && !node.closest(".own")) continue;
    const frame = edges(node.getBoundingClientRect());
    const drawn = meet(frame, edges((node.querySelector("svg > g") ?? node).getBoundingClientRect()));
    // A dash or a chevron still gets a box that has an inside.
    const [x, y] = [0, 1].map((axis) => Math.max(0.5, (10 - drawn[axis + 2] + drawn[axis]) / 2));
    add(found.controls, node, [drawn[0] - x, drawn[1] - y, drawn[2] + x, drawn[3] + y], "icon");
  }
  return found;
}
