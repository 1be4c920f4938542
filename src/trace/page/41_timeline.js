// The timeline: which rows it has, which stretch of time it shows, and how a frame is drawn.

const RANK_HEIGHT = 28;
const STATE_HEIGHT = 26;
const ROW_HEIGHT = 18;
const LANE_GAP = 3;
const MOST_RANKS_UNFOLDED = 4;
const SHORTEST_VIEW = 0.05;

class Timeline {
  constructor(summary, spans) {
    this.spans = spans;
    this.ranks = summary.ranks;
    this.whole = Math.max(summary.seconds * 1e6, spans.end, 1);
    this.view = { from: 0, to: this.whole };
    this.scroller = byId("lanes");
    this.surface = new Surface(byId("timeline"));
    this.painter = new RowPainter(this.surface, spans);
    this.hovered = null;
    this.chosen = null;
    this.pending = false;
    this.folded = this.ranks.map((_, rank) => rank > 0 && this.ranks.length > MOST_RANKS_UNFOLDED);
    this.arrange();
  }

  arrange() {
    this.items = [];
    let top = AXIS_HEIGHT;
    let rank = null;
    for (const lane of this.spans.lanes) {
      const leads = lane.rank !== rank;
      if (leads) {
        top += rank === null || this.folded[rank] ? 0 : LANE_GAP;
        rank = lane.rank;
        // A folded rank is a single line, so that many ranks can be compared.
        const height = this.folded[rank] ? STATE_HEIGHT + 2 * LANE_GAP : RANK_HEIGHT;
        this.items.push({ rank, top, height });
        top += this.folded[rank] ? LANE_GAP + 1 : RANK_HEIGHT;
      } else if (this.folded[rank]) {
        continue;
      }
      for (const row of lane.rows) {
        const height = leads ? STATE_HEIGHT : ROW_HEIGHT;
        this.items.push({ rank, lane, row, top, height });
        top += height + 1;
      }
      top += LANE_GAP - 1;
    }
    byId("lanes-height").style.height = `${top + 6}px`;
    byId("fold").textContent = this.folded.includes(true) ? "Unfold all" : "Fold all";
    this.redraw();
  }

  show(from, length) {
    const kept = clamp(length, SHORTEST_VIEW, this.whole);
    const start = clamp(from, 0, this.whole - kept);
    this.view = { from: start, to: start + kept };
    this.redraw();
  }

  get length() {
    return this.view.to - this.view.from;
  }

  zoom(factor, pivot = this.view.from + this.length / 2) {
    const length = clamp(this.length / factor, SHORTEST_VIEW, this.whole);
    this.show(pivot - ((pivot - this.view.from) * length) / this.length, length);
  }

  pan(share) {
    this.show(this.view.from + share * this.length, this.length);
  }

  reset() {
    this.show(0, this.whole);
  }

  // Centres a span, and makes it fill the given share of the width.
  goTo(id, share) {
    const { lane, row } = this.spans.placeOf(id);
    if (!this.items.some((item) => item.row === row)) {
      this.folded[lane.rank] = false;
      this.arrange();
    }
    const { top, height } = this.items.find((item) => item.row === row);
    const { scrollTop, clientHeight } = this.scroller;
    if (top < scrollTop + AXIS_HEIGHT || top + height > scrollTop + clientHeight) {
      this.scroller.scrollTop = top - clientHeight / 2;
    }
    const duration = this.spans.duration[id];
    const length = clamp(duration / share || this.length, SHORTEST_VIEW, this.whole);
    this.chosen = { row, id };
    this.show(this.spans.start[id] + (duration - length) / 2, length);
  }

  timeAt(x) {
    return this.view.from + ((x - this.left) / this.width) * this.length;
  }

  itemAt({ x, y }) {
    const place = y + this.scroller.scrollTop;
    const holds = ({ rank, row, top, height }) =>
      place >= top && place < top + height && (row || !this.folded[rank] || x < this.left);
    return y < AXIS_HEIGHT ? undefined : this.items.find(holds);
  }

  spanAt({ x, y }) {
    const item = this.itemAt({ x, y });
    if (!item?.row || x < this.left) return null;
    const id = item.row.all.nearest(this.timeAt(x), (3 * this.length) / this.width);
    return id === null ? null : { ...item, id };
  }

  redraw() {
    if (this.pending) return;
    this.pending = true;
    requestAnimationFrame(() => {
      this.pending = false;
      this.draw();
    });
  }

  draw() {
    const { surface, painter } = this;
    const { scrollTop, clientHeight } = this.scroller;
    surface.begin(clientHeight);
    [this.left, this.width] = [surface.left, surface.plotWidth];
    painter.begin(this.view, this.left, this.width);
    this.rowsDrawn = 0;
    for (const item of this.items) {
      const top = item.top - scrollTop;
      if (top + item.height < AXIS_HEIGHT || top > clientHeight) continue;
      if (item.row) this.drawRow(item, top);
      else this.drawRank(item.rank, top);
    }
    const { from, to } = this.view;
    surface.axis(from, to);
    // The heading of the topmost rank may have scrolled away.
    const topmost = this.items.find(({ top, height }) => top + height > scrollTop + AXIS_HEIGHT);
    if (topmost?.row && !this.folded[topmost.rank]) {
      surface.text("text", this.ranks[topmost.rank].name, 12, 14, { room: this.left - 18 });
    }
    const partial = this.length < this.whole;
    if (partial) {
      const scale = this.width / this.whole;
      surface.box("quiet", this.left + from * scale, 0, Math.max(4, this.length * scale), 3);
    }
    byId("range").textContent =
      `Showing ${timeText(this.length)}${partial ? ` of ${timeText(this.whole)}` : ""}`;
  }

  drawRank(rank, top) {
    const { surface } = this;
    const { name } = this.ranks[rank];
    const middle = top + RANK_HEIGHT / 2 + 2;
    const room = (this.folded[rank] ? this.left : surface.width) - 32;
    if (rank > 0) surface.box("line", 0, top, surface.width, 1);
    surface.text("quiet", this.folded[rank] ? "\u25b8" : "\u25be", 12, middle);
    surface.text("text", name, 26, middle, { weight: 600, room });
  }

  drawRow({ rank, lane, row, height }, top) {
    const { surface, painter, spans } = this;
    if (row === lane.rows[0] && !this.folded[rank]) {
      surface.text("quiet", lane.name, 26, top + height / 2, { room: this.left - 32 });
    }
    painter.paint(row, top, height);
    this.rowsDrawn++;
    for (const mark of [this.chosen, this.hovered]) {
      if (mark?.row !== row) continue;
      const start = spans.start[mark.id];
      const end = start + spans.duration[mark.id];
      if (end < this.view.from || start > this.view.to) continue;
      surface.outline(painter.x(start), top, painter.x(end) - painter.x(start), height);
    }
  }
}
