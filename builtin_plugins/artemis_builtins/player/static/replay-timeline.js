// The player's timeline: a row for each source, the steps' markers, and the playhead.

{
  const { indexAt, clamp, clockText, setText } = artemisReplay;

  const COLUMNS = 400;

  const element = (name, properties = {}, style = {}) => {
    const made = Object.assign(document.createElement(name), properties);
    Object.assign(made.style, style);
    return made;
  };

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

  class TimelineView {
    #parts;
    #noVideo;
    #axis;
    #duration = 0;

    /** `noVideo(reason)` words a gap. */
    constructor(parts, noVideo) {
      this.#parts = parts;
      this.#noVideo = noVideo;
    }

    load(timeline) {
      const { lanes, steps, duration } = timeline;
      this.#axis = new Axis(timeline);
      this.#duration = duration;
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

    /** Shows which moment, source and step the player is at. */
    point(time, resource, number) {
      const { slider, playhead, clock, names, lanes, markers } = this.#parts;
      for (const name of names.children) name.ariaPressed = name.value === resource;
      for (const row of lanes.children) {
        row.classList.toggle("current", row.dataset.resource === resource);
      }
      Object.assign(playhead.style, this.#axis.left(time));
      slider.ariaValueNow = Math.floor(time);
      slider.ariaValueText = clockText(time);
      setText(clock, `${clockText(time)} / ${clockText(this.#duration)}`);
      const marker = markers.querySelector(`[data-number="${number}"]`);
      if (marker?.matches(".current")) return;
      markers.querySelector(".current")?.classList.remove("current");
      marker?.classList.add("current");
    }

    timeAt(clientX) {
      const { left, width } = this.#parts.slider.getBoundingClientRect();
      return this.#axis.time((clientX - left) / width);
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

  artemisReplay.TimelineView = TimelineView;
}
