// Runs one seeded episode of a MiniWoB++ page, with no time limit, and posts the page's own reward.
addEventListener("load", () => {
  core.EPISODE_MAX_TIME = 2 ** 31 - 1; // the longest that setTimeout takes
  core.countdownTimer = () => {};
  core.hideDisplay(); // the agent is not to see its reward
  document.getElementById("click-canvas").style.display = "none";
  const endEpisode = core.endEpisode;
  core.endEpisode = (...given) => {
    if (core.EP_TIMER === null) return;
    endEpisode(...given);
    Object.assign(core.cover_div, { textContent: "Episode over", onclick: null });
    fetch("/reward", { method: "POST", body: JSON.stringify({ reward: WOB_RAW_REWARD_GLOBAL }), keepalive: true });
  };
  Math.seedrandom(SEED);
  core.startEpisodeReal();
  const asked = core.getUtterance();
  window.instruction = asked.utterance ?? asked;
});
