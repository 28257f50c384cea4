// What the player's scripts share. They are classic scripts, loaded in order, because a page on
// disk may not import modules; `artemisReplay` is their one global name.

{
  /** The index of the last item that starts no later than `time`, or -1. */
  const indexAt = (items, time, startOf = (item) => item.start) => {
    let [low, high] = [0, items.length];
    while (low < high) {
      const middle = (low + high) >> 1;
      if (startOf(items[middle]) <= time) low = middle + 1;
      else high = middle;
    }
    return low - 1;
  };

  const spanAt = (lane, time) => lane.spans[Math.max(0, indexAt(lane.spans, time))];
  const changeAt = (span, time) => span.video.changes[indexAt(span.video.changes, time, Number)];
  const clamp = (value, low, high) => Math.min(high, Math.max(low, value));

  const clockText = (time) => {
    const text = new Date(time).toISOString().slice(14, 21);
    return time < 3600e3 ? text.replace(/^0/, "") : `${Math.floor(time / 3600e3)}:${text}`;
  };

  const setText = (node, text) => {
    if (node.textContent !== text) node.textContent = text;
  };

  globalThis.artemisReplay = { indexAt, spanAt, changeAt, clamp, clockText, setText };
}
