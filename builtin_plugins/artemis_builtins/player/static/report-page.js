// Ties <video-replay> to a report that opens from disk, where modules and `fetch` are refused.

{
  const player = document.getElementById("player");
  const replay = player.querySelector("video-replay");
  const data = JSON.parse(document.getElementById("replay-data").textContent);
  const { timeline, files, copies } = data;
  const showCurrentStep = () => replay.showStep(Number(player.dataset.step), player.dataset.moment);

  for (const { video } of timeline.lanes.flatMap((lane) => lane.spans)) {
    if (copies[video?.file]) video.codec = "h264";
  }
  replay.addresses = { video: (file) => copies[file] ?? files[file] };
  replay.load(timeline);
  showCurrentStep();
  player.addEventListener("step", showCurrentStep);
  replay.addEventListener("reach", ({ detail }) => {
    player.dispatchEvent(new CustomEvent("reach", { detail }));
  });
  replay.addEventListener("pick", ({ detail }) => {
    document.querySelector(`#step-${detail.number} > h3 > a`)?.click();
  });
}
