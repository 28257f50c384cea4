// <video-replay> plays a task's video on the task's own clock, in milliseconds.
//
// It imports nothing and fetches nothing but what `addresses` names, so it also works from disk.
// Give it a timeline with `load`, and a step with `showStep`. It fires `reach` when time passes
// into another step, and `pick` when a step's marker is clicked. While `data-showing` is `step`,
// it leaves the room to whatever shows that step's screenshot or log.

const MEDIA_TYPES = {
  h264: 'video/mp4; codecs="avc1.64001F"',
  hevc: 'video/mp4; codecs="hvc1.1.6.L93.B0"',
};
const IDLE_AFTER = 700;
const IDLE_LEAD = 300;
const DWELL = 2000;
const SETTLE = 250;
const COLUMNS = 400;

/** The index of the last item that starts no later than `time`, or -1. */
function indexAt(items, time, startOf = (item) => item.start) {
  let [low, high] = [0, items.length];
  while (low < high) {
    const middle = (low + high) >> 1;
    if (startOf(items[middle]) <= time) low = middle + 1;
    else high = middle;
  }
  return low - 1;
}

const spanAt = (lane, time) => lane.spans[Math.max(0, indexAt(lane.spans, time))];
const changeAt = (span, time) => span.video.changes[indexAt(span.video.changes, time, Number)];
const clamp = (value, low, high) => Math.min(high, Math.max(low, value));

function clockText(time) {
  const text = new Date(time).toISOString().slice(14, 21);
  return time < 3600e3 ? text.replace(/^0/, "") : `${Math.floor(time / 3600e3)}:${text}`;
}

function element(name, properties = {}, style = {}) {
  const made = Object.assign(document.createElement(name), properties);
  Object.assign(made.style, style);
  return made;
}

/** Time to position. A long stretch without any video, such as a pause, is drawn shorter. */
class Axis {
  #knots = [{ time: 0, place: 0 }];

  constructor({ lanes, duration }) {
    const videos = lanes.flatMap((lane) => lane.spans.filter((span) => span.video));
    const filmed = videos.reduce((sum, span) => sum + span.end - span.start, 0);
    const longest = filmed ? Math.max(1000, filmed / 8) : duration;
    const extend = (time, most = Infinity) => {
      const last = this.#knots.at(-1);
      if (time <= last.time) return;
      this.#knots.push({ time, place: last.place + Math.min(most, time - last.time) });
    };
    for (const span of videos.sort((a, b) => a.start - b.start)) {
      extend(span.start, longest);
      extend(span.end);
    }
    extend(Math.max(1, duration), longest || 1);
    const { place: whole } = this.#knots.at(-1);
    for (const knot of this.#knots) knot.place /= whole;
  }

  #convert(value, from, to) {
    const found = indexAt(this.#knots, value, (knot) => knot[from]);
    const index = clamp(found, 0, this.#knots.length - 2);
    const [a, b] = [this.#knots[index], this.#knots[index + 1]];
    return a[to] + clamp((value - a[from]) / (b[from] - a[from]), 0, 1) * (b[to] - a[to]);
  }

  place = (time) => this.#convert(time, "time", "place");
  time = (place) => Math.round(this.#convert(place, "place", "time"));
  column = (time) => Math.floor(this.place(time) * COLUMNS);
  left = (time) => ({ left: `${this.place(time) * 100}%` });
  box = (start, end) => ({
    ...this.left(start),
    width: `${(this.place(end) - this.place(start)) * 100}%`,
  });
}

/** Shows one moment of one span: by the video element, or else frame by frame from the server. */
class Picture {
  #video;
  #frozen;
  #image;
  #file = "";
  #failed = new Set();
  #wanted = "";
  #loading = false;
  #imageOf = "";

  constructor(root, changed) {
    this.#video = root.querySelector("video");
    this.#frozen = root.querySelector("canvas");
    this.#image = root.querySelector("img");
    this.#video.addEventListener("error", () => {
      this.#failed.add(this.#file);
      changed();
    });
    this.#video.addEventListener("loadeddata", () => {
      if (!this.#video.videoWidth) this.#failed.add(this.#file);
      this.#freeze();
      changed();
    });
    this.#video.addEventListener("seeked", () => {
      this.#freeze();
      changed();
    });
    for (const outcome of ["load", "error"]) {
      this.#image.addEventListener(outcome, () => {
        this.#loading = false;
        this.#image.hidden = outcome === "error" || !this.#video.hidden;
        this.#fetch();
        changed();
      });
    }
  }

  decodes({ file, codec }) {
    const type = MEDIA_TYPES[codec] ?? "video/mp4";
    return Boolean(file && !this.#failed.has(file) && this.#video.canPlayType(type));
  }

  get busy() {
    const video = this.#video;
    return video.hidden ? this.#loading : video.seeking || video.readyState < 2;
  }

  get size() {
    const [video, image] = [this.#video, this.#image];
    if (video.hidden) return image.hidden ? [0, 0] : [image.naturalWidth, image.naturalHeight];
    return [video.videoWidth, video.videoHeight];
  }

  /** How far the video element has played into the span, if it is the one that plays. */
  played(span) {
    const video = this.#video;
    if (video.hidden || this.#file !== span.video?.file) return null;
    return video.ended ? span.end : span.start + video.currentTime * 1000;
  }

  show(addresses, lane, span, time, { speed, seek }) {
    const video = this.#video;
    const native = this.decodes(span.video);
    const loaded = !video.hidden && this.#file === span.video.file;
    video.hidden = !native;
    if (!loaded || !native || speed) this.#frozen.hidden = true;
    const identity = `${lane.resource} ${span.start}`;
    if (native || this.#imageOf !== identity) this.#image.hidden = true;
    if (!native) {
      video.pause();
      if (this.#imageOf !== identity && !this.#loading) this.#image.removeAttribute("src");
      this.#imageOf = identity;
      this.#wanted = addresses.frame(lane.resource, changeAt(span, time));
      return this.#fetch();
    }
    this.#imageOf = "";
    if (this.#file !== span.video.file) {
      this.#file = span.video.file;
      video.src = addresses.video(this.#file);
    }
    // Exactly on a frame's time, browsers sometimes show the frame before it.
    if (seek || !loaded) video.currentTime = (Math.floor(time) - span.start + 0.5) / 1000;
    if (!speed) return video.pause();
    if (video.playbackRate !== speed) video.playbackRate = speed;
    if (video.paused && !video.ended) video.play().catch(() => {});
  }

  blank() {
    this.#video.pause();
    this.#video.hidden = this.#frozen.hidden = this.#image.hidden = true;
    this.#imageOf = "";
  }

  /** A paused video now and then goes on showing its frame from before a seek. A copy does not. */
  #freeze(again = true) {
    const [video, canvas] = [this.#video, this.#frozen];
    if (video.hidden || !video.paused || this.busy || !video.videoWidth) return;
    [canvas.width, canvas.height] = this.size;
    canvas.getContext("2d").drawImage(video, 0, 0);
    canvas.hidden = false;
    // The frame can reach the element a moment after the seek is reported.
    if (!again) return;
    video.requestVideoFrameCallback?.(() => this.#freeze(false));
    setTimeout(() => this.#freeze(false), SETTLE);
  }

  #fetch() {
    if (this.#loading || this.#image.getAttribute("src") === this.#wanted) return;
    this.#loading = true;
    this.#image.src = this.#wanted;
  }
}

class VideoReplay extends HTMLElement {
  /** `video(file)` gives a stored file's address, and `frame(resource, time)` one picture's. */
  addresses = {};
  #parts = {};
  #picture;
  #timeline;
  #axis;
  #resource = "";
  #time = 0;
  #playing = false;
  #ticking = 0;
  #following = false;
  #laneIsChosen = false;
  #step;
  /** The step that was asked for, as long as the time has not left it. */
  #asked = null;
  #dwellUntil = 0;

  connectedCallback() {
    if (this.#picture) return;
    const parts = this.#parts;
    for (const part of this.querySelectorAll("[data-part]")) parts[part.dataset.part] = part;
    this.#picture = new Picture(parts.picture, () => this.#draw());
    const onClick = (part, act) => part.addEventListener("click", act);
    for (const part of [parts.play, parts.screen]) {
      onClick(part, () => (this.#playing ? this.pause() : this.play()));
    }
    onClick(parts.previous, () => this.stepFrame(-1));
    onClick(parts.next, () => this.stepFrame(1));
    for (const part of [parts.skip, parts.screenshots]) {
      onClick(part, () => {
        part.ariaPressed = part.ariaPressed !== "true";
        this.#draw();
      });
    }
    onClick(parts.names, ({ target }) => target.value && this.#chooseLane(target.value));
    parts.slider.addEventListener("pointerdown", (event) => this.#press(event));
    parts.slider.addEventListener("pointermove", (event) => {
      if (parts.slider.hasPointerCapture(event.pointerId)) this.#scrub(event);
    });
    parts.slider.addEventListener("keydown", (event) => this.#key(event));
  }

  get time() {
    return this.#time;
  }

  get #lane() {
    const { lanes } = this.#timeline;
    return lanes.find((lane) => lane.resource === this.#resource) ?? lanes[0];
  }

  get #speed() {
    return Number(this.#parts.speed.value);
  }

  /** May be called again, as a running task's timeline grows. */
  load(timeline) {
    this.hidden = !timeline.lanes.length;
    if (this.hidden) return;
    this.#timeline = timeline;
    this.#axis = new Axis(timeline);
    this.#drawTimeline();
    if (this.#following) this.follow(true);
    else if (this.#asked && !this.#playing) this.showStep(this.#asked.number, this.#asked.moment);
    else this.#draw();
  }

  /** Paused, it shows the step's `before` or `after`. Playing, it plays the step from its start. */
  showStep(number, moment = "after") {
    this.#following = this.#laneIsChosen = false;
    this.#asked = { number, moment };
    const step = this.#timeline?.steps.find((each) => each.number === number);
    if (!step) return;
    const { time, reason } = this.#playing && !step.before.reason ? step.before : step[moment];
    Object.assign(this.#asked, { reason, until: Math.max(time, step.end) });
    this.#dwellUntil = reason ? performance.now() + DWELL : 0;
    this.#turnTo(step);
    this.#time = time;
    this.#draw(true);
  }

  /** Keeps to the newest picture of a running task. */
  follow(on) {
    this.#following = on;
    if (!on || !this.#timeline) return;
    this.#playing = false;
    this.#asked = null;
    const { steps, lanes, duration } = this.#timeline;
    const filmed = (step) => lanes.some((lane) => lane.resource === step.resource);
    if (!this.#laneIsChosen) this.#turnTo(steps.findLast(filmed));
    const open = this.#lane.spans.slice(-2).find((span) => span.video?.file === "");
    this.#time = open ? open.end - 1 : duration;
    this.#draw(true);
  }

  seek(time) {
    this.#asked = null;
    this.#dwellUntil = 0;
    this.#moveTo(time);
    this.#draw(true);
  }

  play() {
    const { lanes, steps, duration } = this.#timeline;
    const filmed = lanes.flatMap((lane) => lane.spans.filter((span) => span.video));
    const end = Math.min(steps.at(-1)?.after.time ?? duration, duration);
    this.#playing = true;
    this.#asked = null;
    this.#parts.screenshots.ariaPressed = false;
    const atEnd = this.#time >= end && this.#timeline.finished;
    this.#laneIsChosen &&= !atEnd;
    this.seek(atEnd ? Math.min(...filmed.map((span) => span.start), end) : this.#time);
    let last = performance.now();
    const tick = () => {
      if (!this.#playing) return;
      // A hidden tab gets no ticks, and must not leap ahead when it is shown again.
      this.#advance(Math.min(250, performance.now() - last));
      last = performance.now();
      this.#ticking = requestAnimationFrame(tick);
    };
    cancelAnimationFrame(this.#ticking);
    this.#ticking = requestAnimationFrame(tick);
  }

  pause() {
    this.#playing = false;
    this.#asked = this.#asked?.reason ? this.#asked : null;
    this.#draw(true);
  }

  /** To the next or previous change of the picture. */
  stepFrame(direction) {
    const changes = this.#lane.spans.flatMap((span) => span.video?.changes ?? []);
    const inGap = !spanAt(this.#lane, this.#time).video;
    const shown = indexAt(changes, this.#time, Number);
    this.#playing = false;
    this.#parts.screenshots.ariaPressed = false;
    this.#laneIsChosen = true;
    this.seek(changes[shown + (inGap && direction < 0 ? 0 : direction)] ?? this.#time);
  }

  #advance(elapsed) {
    if (performance.now() < this.#dwellUntil) return;
    const span = spanAt(this.#lane, this.#time);
    const played = this.#picture.played(span);
    if (played !== null && this.#picture.busy) return;
    const time = Math.max(this.#time, played ?? this.#time + elapsed * this.#speed);
    const skipTo = this.#parts.skip.ariaPressed === "true" ? this.#endOfIdle(span, time) : time;
    if (skipTo > this.#asked?.until) this.#asked = null;
    if (skipTo >= this.#timeline.duration && this.#timeline.finished) return this.#finish();
    this.#moveTo(skipTo);
    this.#draw(skipTo > time);
  }

  /** Stops on the last picture, and not in the clearing up that follows it. */
  #finish() {
    const last = this.#lane.spans.slice(-2).find((span) => span.video);
    this.#playing = false;
    this.seek(Math.max(last ? last.end - 1 : this.#time, this.#timeline.steps.at(-1)?.end ?? 0));
  }

  #endOfIdle(span, time) {
    const { steps } = this.#timeline;
    const changes = span.video?.changes ?? [span.start];
    const [change, step] = [indexAt(changes, time, Number), indexAt(steps, time)];
    const since = Math.max(changes[change], steps[step]?.start ?? 0);
    const next = Math.min(changes[change + 1] ?? span.end, steps[step + 1]?.start ?? Infinity);
    return time - since > IDLE_AFTER && next - time > 2 * IDLE_LEAD ? next - IDLE_LEAD : time;
  }

  #moveTo(time) {
    const { steps, duration } = this.#timeline;
    const wasFollowing = this.#following;
    this.#following = false;
    this.#time = clamp(time, 0, duration);
    const step = steps[Math.max(0, indexAt(steps, this.#time))];
    if (!step || this.#asked || (step.number === this.#step?.number && !wasFollowing)) return;
    this.#turnTo(step);
    this.dispatchEvent(new CustomEvent("reach", { detail: { number: step.number } }));
  }

  #turnTo(step) {
    this.#step = step;
    const filmed = this.#timeline.lanes.some((lane) => lane.resource === step?.resource);
    if (filmed && !this.#laneIsChosen) this.#resource = step.resource;
  }

  #chooseLane(resource) {
    this.#resource = resource;
    this.#laneIsChosen = true;
    this.#asked = null;
    if (this.#following) this.follow(true);
    else this.#draw(true);
  }

  #press(event) {
    if (event.button) return;
    const { number } = event.target.dataset;
    if (number) {
      this.dispatchEvent(new CustomEvent("pick", { detail: { number: Number(number) } }));
      return;
    }
    const resource = event.target.closest("[data-resource]")?.dataset.resource;
    if (resource) [this.#resource, this.#laneIsChosen] = [resource, true];
    this.#parts.slider.setPointerCapture(event.pointerId);
    this.#scrub(event);
  }

  #scrub({ clientX }) {
    const { left, width } = this.#parts.slider.getBoundingClientRect();
    this.seek(this.#axis.time((clientX - left) / width));
  }

  #key(event) {
    const moves = { ArrowLeft: -1e3, ArrowRight: 1e3, PageDown: -1e4, PageUp: 1e4 };
    const move = { ...moves, Home: -Infinity, End: Infinity }[event.key];
    if (!move) return;
    event.preventDefault();
    this.seek(this.#time + move);
  }

  #noVideo(reason) {
    return this.dataset.noVideo.replace("{reason}", () => reason);
  }

  #draw(seek = false) {
    if (!this.#timeline) return;
    const [parts, lane, time] = [this.#parts, this.#lane, this.#time];
    const span = spanAt(lane, time);
    const playable = span.video && (this.#picture.decodes(span.video) || this.addresses.frame);
    const absence = this.#asked?.reason || (span.video && !playable && this.dataset.undecodable);
    const yields = absence || parts.screenshots.ariaPressed === "true";
    const showing = yields ? "step" : span.video ? "video" : "gap";
    if (showing === "video") {
      const speed = this.#playing ? this.#speed : 0;
      this.#picture.show(this.addresses, lane, span, Math.min(time, span.end - 1), { speed, seek });
    } else this.#picture.blank();

    Object.assign(this.dataset, { showing, resource: lane.resource, time: Math.floor(time) });
    this.toggleAttribute("data-playing", this.#playing);
    parts.screen.ariaBusy = showing === "video" && this.#picture.busy;
    parts.absence.hidden = !absence;
    setText(parts.absence, absence ? this.#noVideo(absence) : "");
    setText(parts.gap.firstChild, this.#noVideo(absence || span.reason));
    parts.play.title = parts.play.ariaLabel = this.dataset[this.#playing ? "pause" : "play"];
    for (const name of parts.names.children) name.ariaPressed = name.value === lane.resource;
    for (const row of parts.lanes.children) {
      row.classList.toggle("current", row.dataset.resource === lane.resource);
    }
    this.#drawPosition();
    this.#drawCurrentMarker();
    this.#drawCaption(showing === "video" && span.video);
    this.#drawMarks();
  }

  #drawPosition() {
    const { slider, playhead, clock } = this.#parts;
    Object.assign(playhead.style, this.#axis.left(this.#time));
    slider.ariaValueNow = Math.floor(this.#time);
    slider.ariaValueText = clockText(this.#time);
    setText(clock, `${clockText(this.#time)} / ${clockText(this.#timeline.duration)}`);
  }

  #drawCurrentMarker() {
    const { markers } = this.#parts;
    const marker = markers.querySelector(`[data-number="${this.#step?.number}"]`);
    if (marker?.matches(".current")) return;
    markers.querySelector(".current")?.classList.remove("current");
    marker?.classList.add("current");
  }

  #drawCaption(video) {
    const { caption } = this.#parts;
    const thinned = video?.thinned?.some(([start, end]) => start < this.#time && this.#time < end);
    const recording = video?.file === "";
    const text = thinned ? this.dataset.thinned : (video?.caption ?? "");
    setText(caption, recording ? `${this.dataset.recording} · ${text}` : text);
    caption.title = [caption.textContent, video?.fallback].filter(Boolean).join("\n");
    caption.className = recording ? "recording" : thinned ? "thinned" : "";
  }

  #drawMarks() {
    const { marks } = this.#parts;
    const [width, height] = this.#picture.size;
    const step = this.#step?.resource === this.#lane.resource ? this.#step : null;
    const mark = step?.marks.find(({ start, end }) => start <= this.#time && this.#time < end);
    marks.toggleAttribute("hidden", !(mark && width));
    if (!(mark && width)) return;
    const points = mark.points.map(([x, y]) => [x * width, y * height]);
    const [[x1, y1], [x2, y2]] = [points[0], points.at(-1)];
    const radius = Math.max(width, height) / 60;
    const shapes = [
      { x1, y1, x2, y2 },
      { cx: x1, cy: y1, r: radius },
      { cx: x2, cy: y2, r: radius / 4 },
    ];
    marks.setAttribute("viewBox", `0 0 ${width} ${height}`);
    shapes.forEach((shape, index) => {
      for (const name in shape) marks.children[index].setAttribute(name, shape[name]);
    });
  }

  #drawTimeline() {
    const { lanes, steps, duration } = this.#timeline;
    const parts = this.#parts;
    parts.slider.ariaValueMax = duration;
    parts.names.hidden = lanes.length < 2;
    for (const { resource, name } of lanes.slice(parts.names.children.length)) {
      const properties = { type: "button", value: resource, textContent: name, title: resource };
      parts.names.append(element("button", properties));
    }
    parts.lanes.replaceChildren(...lanes.map((lane) => this.#laneRow(lane)));

    // Of steps that would lie on top of each other, one that went wrong gets the place.
    const troubled = (step) => ["failed", "interrupted"].includes(step?.status);
    const columns = new Map();
    for (const step of steps) {
      const column = steps.length > COLUMNS ? this.#axis.column(step.start) : step.number;
      if (!troubled(columns.get(column))) columns.set(column, step);
    }
    const markers = [...columns.values()].map((step) => {
      const title = `${step.number} · ${step.name}`;
      const className = troubled(step) ? "troubled" : "";
      const marker = element("span", { title, className }, this.#axis.box(step.start, step.end));
      marker.dataset.number = step.number;
      return marker;
    });
    parts.markers.replaceChildren(...markers);
  }

  #laneRow({ resource, spans }) {
    const axis = this.#axis;
    const row = element("div");
    row.dataset.resource = resource;
    for (const { start, end, video, reason } of spans) {
      const when = `${clockText(start)} – ${clockText(end)}`;
      const title = `${when}  ${video ? video.caption : this.#noVideo(reason)}`;
      row.append(
        element("span", { title, className: video ? "filmed" : "gap" }, axis.box(start, end)),
      );
    }
    const active = new Set(spans.flatMap((span) => span.video?.changes.map(axis.column) ?? []));
    for (const column of active)
      row.append(element("i", {}, { left: `${(column / COLUMNS) * 100}%` }));
    return row;
  }
}

function setText(node, text) {
  if (node.textContent !== text) node.textContent = text;
}

customElements.define("video-replay", VideoReplay);
