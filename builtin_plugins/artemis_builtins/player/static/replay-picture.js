// The player's picture.

{
  const { changeAt } = artemisReplay;

  const MEDIA_TYPES = {
    h264: 'video/mp4; codecs="avc1.64001F"',
    hevc: 'video/mp4; codecs="hvc1.1.6.L93.B0"',
  };
  const SETTLE = 250;

  /** Shows one moment of one span: by the video element, or else frame by frame from the server. */
  class Picture {
    #video;
    #frozen;
    #image;
    #marks;
    #file = "";
    #failed = new Set();
    #wanted = "";
    #loading = false;
    #imageOf = "";

    constructor(root, changed) {
      this.#video = root.querySelector("video");
      this.#frozen = root.querySelector("canvas");
      this.#image = root.querySelector("img");
      this.#marks = root.querySelector("svg");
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

    /** Draws where an action went: one point or a drag's ends, as fractions of the picture. */
    mark(fractions) {
      const [marks, [width, height]] = [this.#marks, this.size];
      marks.toggleAttribute("hidden", !(fractions && width));
      if (!(fractions && width)) return;
      const points = fractions.map(([x, y]) => [x * width, y * height]);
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

  artemisReplay.Picture = Picture;
}
