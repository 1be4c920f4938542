// The timeline's answers to the pointer, the keyboard and the search box.

function describeSpan(event, timeline, { id, rank, lane, row }) {
  const { spans } = timeline;
  const label = spans.labelOf(id);
  const kind = kindOf(label);
  const [duration, bytes] = [spans.duration[id], spans.bytes[id]];
  const pixel = timeline.length / timeline.width;
  const facts = [
    ["Kind", kind.meaning],
    ["Lane", `${lane.name}, ${timeline.ranks[rank].name}`],
    ["Start", momentText(spans.start[id], Math.min(pixel, duration / 10))],
    ["Duration", timeText(duration)],
  ];
  if (bytes) facts.push(["Size", sizeText(bytes)]);
  if (bytes && duration) facts.push(["Rate", rateText((bytes / duration) * 1e6)]);
  facts.push(...Object.entries(label.args).slice(0, 20));
  const time = timeline.timeAt(timeline.surface.pointer(event).x);
  const crowd = row.all.countBefore(time + pixel / 2) - row.all.countBefore(time - pixel / 2);
  if (crowd > 1) facts.push(["This pixel", `${counted(crowd, "span")}; zoom in to see each`]);
  showTip(event, kind.colour, label.name, facts);
}

function followPointer(timeline) {
  const { surface, scroller } = timeline;
  const { canvas } = surface;
  let drag = null;
  const hover = (span) => {
    if (span?.id !== timeline.hovered?.id) timeline.redraw();
    timeline.hovered = span;
    if (!span) hideTip();
  };
  const headingAt = (at) => {
    const item = timeline.itemAt(at);
    return item && !item.row ? item : null;
  };
  canvas.onpointerdown = (event) => {
    if (event.button !== 0) return;
    canvas.setPointerCapture(event.pointerId);
    drag = { ...surface.pointer(event), from: timeline.view.from, top: scroller.scrollTop };
  };
  canvas.onpointermove = (event) => {
    const at = surface.pointer(event);
    if (drag && Math.hypot(at.x - drag.x, at.y - drag.y) > 3) drag.moved = true;
    if (drag?.moved) {
      canvas.style.cursor = "grabbing";
      hover(null);
      scroller.scrollTop = drag.top + drag.y - at.y;
      const shift = ((drag.x - at.x) / timeline.width) * timeline.length;
      timeline.show(drag.from + shift, timeline.length);
      return;
    }
    canvas.style.cursor = headingAt(at) ? "pointer" : "";
    hover(timeline.spanAt(at));
    if (timeline.hovered) describeSpan(event, timeline, timeline.hovered);
  };
  canvas.onpointerup = (event) => {
    const heading = drag && !drag.moved && headingAt(surface.pointer(event));
    drag = null;
    canvas.style.cursor = "";
    if (!heading) return;
    timeline.folded[heading.rank] = !timeline.folded[heading.rank];
    timeline.arrange();
  };
  canvas.onpointercancel = () => {
    drag = null;
  };
  canvas.onpointerleave = () => hover(null);
  canvas.ondblclick = (event) => {
    const span = timeline.spanAt(surface.pointer(event));
    if (span) timeline.goTo(span.id, 0.8);
  };
  scroller.onscroll = () => {
    hover(null);
    timeline.redraw();
  };

  // A reader who scrolls the page past the timeline should not be caught by it.
  let pageScrolled = -Infinity;
  let zoomed = -Infinity;
  window.addEventListener("wheel", (event) => {
    if (!event.defaultPrevented) pageScrolled = event.timeStamp;
  }, { passive: true });
  canvas.addEventListener("wheel", (event) => {
    const { x } = surface.pointer(event);
    const unit = event.deltaMode === WheelEvent.DOM_DELTA_PIXEL ? 1 : 30;
    const sideways = event.shiftKey || Math.abs(event.deltaX) > Math.abs(event.deltaY);
    const atLimit = event.deltaY > 0 && timeline.length >= timeline.whole;
    const scrolls = x < timeline.left || event.timeStamp - pageScrolled < 300 ||
      (atLimit && event.timeStamp - zoomed > 300);
    if (scrolls && !event.ctrlKey && !sideways) return;
    event.preventDefault();
    zoomed = event.timeStamp;
    hover(null);
    if (sideways) timeline.pan(((event.deltaX || event.deltaY) * unit) / timeline.width);
    else timeline.zoom(2 ** clamp((-event.deltaY * unit) / 200, -2, 2), timeline.timeAt(x));
  }, { passive: false });
}

function followKeys(timeline) {
  const zoomIn = () => timeline.zoom(2);
  const zoomOut = () => timeline.zoom(0.5);
  const reset = () => timeline.reset();
  const anywhere = {
    "+": zoomIn,
    "=": zoomIn,
    "-": zoomOut,
    0: reset,
    ArrowLeft: () => timeline.pan(-0.2),
    ArrowRight: () => timeline.pan(0.2),
  };
  const whenFocused = {
    ArrowUp: () => timeline.scroller.scrollBy(0, -60),
    ArrowDown: () => timeline.scroller.scrollBy(0, 60),
  };
  document.addEventListener("keydown", (event) => {
    const { key, target } = event;
    if (event.ctrlKey || event.metaKey || event.altKey || target.matches("input, select")) return;
    const action = anywhere[key] ?? (target === timeline.surface.canvas && whenFocused[key]);
    if (!action) return;
    event.preventDefault();
    hideTip();
    action();
  });
  byId("zoom-in").onclick = zoomIn;
  byId("zoom-out").onclick = zoomOut;
  byId("reset").onclick = reset;
  byId("fold").onclick = () => {
    timeline.folded.fill(!timeline.folded.includes(true));
    timeline.arrange();
  };
}

// Returns a function that searches as if the reader had typed.
function followSearch(timeline) {
  const { spans } = timeline;
  const box = byId("search");
  let found = { ids: [], time: 0 };
  let current = null;
  const report = () => {
    const { ids, time } = found;
    const place = current === null ? "" : `${grouped(current + 1)} of `;
    const tally = `${place}${counted(ids.length, "match", "matches")}, ${timeText(time)} in total`;
    byId("found").textContent = ids.length ? tally : box.value && "No matches";
    byId("next").disabled = byId("previous").disabled = ids.length === 0;
  };
  const search = () => {
    found = spans.search(box.value);
    current = timeline.chosen = null;
    report();
    timeline.redraw();
  };
  const step = (direction) => {
    const { ids } = found;
    if (!ids.length) return;
    if (current === null) {
      // Sorting waits until here so that typing stays quick.
      ids.sort((a, b) => spans.start[a] - spans.start[b]);
      const ahead = Math.max(0, ids.findIndex((id) => spans.start[id] >= timeline.view.from));
      current = direction > 0 ? ahead - 1 : ahead;
    }
    current = (current + direction + ids.length) % ids.length;
    const share = spans.duration[ids[current]] / timeline.length;
    timeline.goTo(ids[current], clamp(share, 0.05, 0.8));
    report();
  };
  box.oninput = search;
  box.onkeydown = (event) => {
    if (event.key === "Enter") step(event.shiftKey ? -1 : 1);
  };
  byId("next").onclick = () => step(1);
  byId("previous").onclick = () => step(-1);
  return (query) => {
    box.value = query;
    search();
    byId("timeline-part").scrollIntoView();
    byId("next").focus({ preventScroll: true });
  };
}

function showLegend(spans) {
  const used = new Set(spans.colourOfLabel);
  const entries = Object.entries(SPAN_COLOURS).filter((_, index) => used.has(index));
  byId("legend").append(...entries.map(([colour, title]) => keyed(colour, title)));
}
