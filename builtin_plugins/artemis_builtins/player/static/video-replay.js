// <video-replay> plays a task's video on the task's own clock, in milliseconds.
//
// It fetches nothing but what `addresses` names, so it also works from disk.
// Give it a timeline with `load`, and a step with `showStep`. It fires `reach` when time passes
// into another step, and `pick` when a step's marker is clicked. While `data-showing` is `step`,
// it leaves the room to whatever shows that step's screenshot or log.

{
  const { Picture, TimelineView, indexAt, spanAt, clamp, setText } = artemisReplay;

  const IDLE_AFTER = 700;
  const IDLE_LEAD = 300;
  const DWELL = 2000;

  class VideoReplay extends HTMLElement {
    /** `video(file)` gives a stored file's address, and `frame(resource, time)` one picture's. */
    addresses = {};
    #parts = {};
    #picture;
    #timeline;
    #view;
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
      this.#view = new TimelineView(parts, (reason) => this.#noVideo(reason));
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
      this.#view.load(timeline);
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
      this.seek(this.#view.timeAt(clientX));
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
      // A task on another machine is ahead of its video, and its newest picture is a screenshot.
      const lack = span.video
        ? !playable && this.dataset.undecodable
        : this.#following && span.reason;
      const absence = this.#asked?.reason || lack;
      const yields = absence || parts.screenshots.ariaPressed === "true";
      const showing = yields ? "step" : span.video ? "video" : "gap";
      if (showing === "video") {
        const speed = this.#playing ? this.#speed : 0;
        this.#picture.show(this.addresses, lane, span, Math.min(time, span.end - 1), {
          speed,
          seek,
        });
      } else this.#picture.blank();

      Object.assign(this.dataset, { showing, resource: lane.resource, time: Math.floor(time) });
      this.toggleAttribute("data-playing", this.#playing);
      parts.screen.ariaBusy = showing === "video" && this.#picture.busy;
      parts.absence.hidden = !absence;
      setText(parts.absence, absence ? this.#noVideo(absence) : "");
      setText(parts.gap.firstChild, this.#noVideo(absence || span.reason));
      parts.play.title = parts.play.ariaLabel = this.dataset[this.#playing ? "pause" : "play"];
      this.#view.point(time, lane.resource, this.#step?.number);
      this.#drawCaption(showing === "video" && span.video);
      const marks = this.#step?.resource === lane.resource ? this.#step.marks : [];
      this.#picture.mark(marks.find(({ start, end }) => start <= time && time < end)?.points);
    }

    #drawCaption(video) {
      const { caption } = this.#parts;
      const thinned = video?.thinned?.some(
        ([start, end]) => start < this.#time && this.#time < end,
      );
      const recording = video?.file === "";
      const text = thinned ? this.dataset.thinned : (video?.caption ?? "");
      setText(caption, recording ? `${this.dataset.recording} · ${text}` : text);
      caption.title = [caption.textContent, video?.fallback].filter(Boolean).join("\n");
      caption.className = recording ? "recording" : thinned ? "thinned" : "";
    }
  }

  customElements.define("video-replay", VideoReplay);
}
