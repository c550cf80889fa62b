// Steps through a run. It imports nothing, since an exported page carries it too.
// `source.step(number)` gives a step's HTML, and `source.picture(name)` a picture's address.

const PLAY_MS = 1100;

export function replay(root, source) {
  const find = (selector) => root.querySelector(selector);
  const [slider, side, picture, ring, playButton] = ["input", "aside", "img", ".ring", "[data-play]"].map(find);
  if (!slider) return { show() {} };
  const count = Number(root.dataset.steps);
  let [view, chosen, timer, point] = ["before", null, null, []];

  // With no action chosen, "before" and "after" are those of the whole step.
  function draw() {
    const step = side.firstElementChild?.dataset;
    if (!step) return;
    const actions = [...side.querySelectorAll(".effects li")];
    const [first, last] = [chosen ?? actions[0], chosen ?? actions.at(-1)].map((action) => action.dataset);
    const name = { before: first.before || step.raw, marked: step.marked, after: last.after || step.following }[view];
    point = view !== "after" && first.point && (view === "before" || first === actions[0].dataset) ? first.point.split(",") : [];
    picture.dataset.name = name;
    picture.src = source.picture(name);
    placeRing();
    for (const action of actions) action.classList.toggle("chosen", action === chosen);
    for (const button of root.querySelectorAll("[data-view]")) button.ariaPressed = button.dataset.view === view;
  }

  function placeRing() {
    ring.hidden = !point.length || !picture.complete || !picture.naturalWidth;
    ring.style.left = `${(100 * point[0]) / picture.naturalWidth}%`;
    ring.style.top = `${(100 * point[1]) / picture.naturalHeight}%`;
  }

  async function show(wanted) {
    slider.value = wanted;
    const number = slider.valueAsNumber;
    find("output").textContent = `${number} / ${count}`;
    const html = await source.step(number);
    if (number !== slider.valueAsNumber) return;
    side.innerHTML = html;
    chosen = null;
    draw();
  }

  function setPlaying(playing) {
    clearInterval(timer);
    timer = playing && setInterval(advance, PLAY_MS);
    playButton.textContent = playing ? "Pause" : "Play";
    if (playing && slider.valueAsNumber === count) show(1);
  }

  function advance() {
    if (root.checkVisibility()) show(slider.valueAsNumber + 1);
    if (slider.valueAsNumber === count || !root.checkVisibility()) setPlaying(false);
  }

  const go = (number) => (setPlaying(false), show(number));
  picture.addEventListener("load", placeRing);
  slider.addEventListener("input", () => go(slider.valueAsNumber));
  root.addEventListener("click", ({ target }) => {
    if (target.dataset.move) go(slider.valueAsNumber + Number(target.dataset.move));
    else if (target === playButton) setPlaying(!timer);
    else if (target.dataset.view) (view = target.dataset.view), draw();
    else if (target.closest(".effects li")) (chosen = target.closest("li") === chosen ? null : target.closest("li")), draw();
  });
  addEventListener("keydown", function steer(event) {
    if (!root.isConnected) return removeEventListener("keydown", steer);
    const now = slider.valueAsNumber;
    const number = { ArrowLeft: now - 1, ArrowRight: now + 1, Home: 1, End: count }[event.key];
    const typing = event.target.matches("textarea, input:not([type=range])");
    if (number === undefined || typing || event.altKey || !root.checkVisibility()) return;
    event.preventDefault();
    event.stopPropagation();
    go(number);
  }, true);
  return { show };
}
