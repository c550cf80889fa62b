// Run by Gradio when the desktop's HTML is shown; `element` is its root. The server answers when the picture changes.
const pause = (ms) => new Promise((resolve) => setTimeout(resolve, ms));

function show(problem, blob) {
  const [picture, status] = [element.querySelector("img"), element.querySelector("p")];
  if (!picture) return false;
  status.textContent = problem;
  picture.hidden = !blob;
  if (blob) {
    URL.revokeObjectURL(picture.src);
    picture.src = URL.createObjectURL(blob);
  }
  return true;
}

(async () => {
  for (let version = -1; ; await pause(50)) {
    if (document.hidden) continue;
    const response = await fetch(`live?after=${version}`).catch(() => null);
    if (response?.status === 200) {
      if (show("", await response.blob())) version = response.headers.get("X-Version");
    } else if (response?.status !== 204) {
      show(response ? await response.text() : "omnitool has stopped.");
      version = -1;
      await pause(500);
    }
  }
})();
