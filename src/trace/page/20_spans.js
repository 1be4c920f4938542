// The spans, arranged so that a frame's work depends on its pixels and not on their number.

// A start plus a duration can pass the next start by a rounding error. Traces count nanoseconds.
const ROUNDING = 5e-4;

function fromBase64(text) {
  if (Uint8Array.fromBase64) return Uint8Array.fromBase64(text);
  const letters = atob(text);
  const bytes = new Uint8Array(letters.length);
  for (let i = 0; i < bytes.length; i++) bytes[i] = letters.charCodeAt(i);
  return bytes;
}

// Spans in order of time, none inside another.
class Sequence {
  constructor(spans, ids) {
    this.ids = Uint32Array.from(ids);
    this.starts = new Float64Array(ids.length);
    this.timeBefore = new Float64Array(ids.length + 1);
    this.durations = spans.duration;
    for (let i = 0; i < ids.length; i++) {
      this.starts[i] = spans.start[ids[i]];
      this.timeBefore[i + 1] = this.timeBefore[i] + spans.duration[ids[i]];
    }
  }

  // The strides double from a known lower bound, since the next pixel's answer is seldom far.
  countBefore(time, known = 0) {
    const { starts } = this;
    let low = known;
    let high = known;
    for (let stride = 1; high < starts.length && starts[high] < time; stride *= 2) {
      low = high + 1;
      high = Math.min(starts.length, high + stride);
    }
    while (low < high) {
      const middle = (low + high) >>> 1;
      if (starts[middle] < time) low = middle + 1;
      else high = middle;
    }
    return low;
  }

  end(index) {
    return this.starts[index] + this.durations[this.ids[index]];
  }

  timeUntil(time, count = this.countBefore(time)) {
    return count && this.timeBefore[count] - Math.max(0, this.end(count - 1) - time);
  }

  // Where the columns begin. An edge moves up to half a column to meet the end of a span that is
  // wide enough to be seen by itself, which would otherwise have steps for sides.
  columnEdges(from, step, into) {
    const { starts } = this;
    const isWide = (index) => index >= 0 && this.end(index) - starts[index] >= 2 * step;
    let before = 0;
    for (let column = 0; column < into.length; column++) {
      const [low, high] = [from + (column - 0.5) * step, from + (column + 0.5) * step];
      const [earlier, later] = [this.countBefore(low, before), this.countBefore(high, before)];
      before = later;
      const end = isWide(earlier - 1) ? this.end(earlier - 1) : Infinity;
      if (later > earlier && isWide(later - 1)) into[column] = starts[later - 1];
      else into[column] = end >= low && end < high ? end : from + column * step;
    }
  }

  // A span that starts in a column gives it a share above zero, even one of no duration.
  shares(edges, into) {
    let count = this.countBefore(edges[0]);
    let time = this.timeUntil(edges[0], count);
    for (let column = 0; column < into.length; column++) {
      const edge = edges[column + 1];
      const nextCount = this.countBefore(edge, count);
      const nextTime = this.timeUntil(edge, nextCount);
      const share = (nextTime - time) / (edge - edges[column]);
      into[column] = share > 1e-3 ? share : nextCount > count ? 1e-3 : 0;
      count = nextCount;
      time = nextTime;
    }
  }

  nearest(time, reach) {
    const next = this.countBefore(time);
    const behind = next > 0 ? time - this.end(next - 1) : Infinity;
    const ahead = next < this.ids.length ? this.starts[next] - time : Infinity;
    return Math.min(behind, ahead) > reach ? null : this.ids[behind <= ahead ? next - 1 : next];
  }
}

class Spans {
  constructor({ lanes, labels }, base64) {
    const count = lanes.reduce((sum, lane) => sum + lane.count, 0);
    const { buffer } = fromBase64(base64);
    this.count = count;
    this.start = new Float64Array(buffer, 0, count);
    this.duration = new Float64Array(buffer, 8 * count, count);
    this.bytes = new Float64Array(buffer, 16 * count, count);
    this.label = new Uint32Array(buffer, 24 * count, count);
    this.labels = labels;
    const colours = Object.keys(SPAN_COLOURS);
    this.colourOfLabel = labels.map((label) => colours.indexOf(kindOf(label).colour));
    this.matching = null;
    this.end = 0;
    let first = 0;
    this.lanes = lanes.map((lane) => {
      first += lane.count;
      return { ...lane, limit: first, rows: this.rowsByDepth(first - lane.count, first) };
    });
  }

  rowsByDepth(first, limit) {
    const rows = [[]];
    const open = [];
    for (let id = first; id < limit; id++) {
      while (open.length && open.at(-1) <= this.start[id] + ROUNDING) open.pop();
      (rows[open.length] ??= []).push(id);
      open.push(this.start[id] + this.duration[id]);
      this.end = Math.max(this.end, open.at(-1));
    }
    return rows.map((ids) => ({ all: new Sequence(this, ids), layers: null }));
  }

  labelOf(id) {
    return this.labels[this.label[id]];
  }

  colourOf(id) {
    return this.colourOfLabel[this.label[id]];
  }

  isDimmed(id) {
    return this.matching !== null && !this.matching[this.label[id]];
  }

  // A row's spans by how they are painted. Rows that never come into view are never split.
  layersOf(row) {
    if (row.layers) return row.layers;
    const colours = Object.keys(SPAN_COLOURS);
    const groups = [];
    for (const id of row.all.ids) {
      const place = this.colourOf(id) + (this.isDimmed(id) ? colours.length : 0);
      (groups[place] ??= []).push(id);
    }
    row.layers = groups.flatMap((ids, place) => ({
      colour: colours[place % colours.length],
      dimmed: place >= colours.length,
      sequence: ids.length === row.all.ids.length ? row.all : new Sequence(this, ids),
    }));
    return row.layers;
  }

  // States are left out: they repeat the time of the work that causes them.
  search(query) {
    const wanted = query.toLowerCase();
    const holds = (text) => typeof text === "string" && text.toLowerCase().includes(wanted);
    const matches = (label) =>
      !kindOf(label).derived &&
      (label.kind === wanted || holds(label.name) || Object.values(label.args).some(holds));
    this.matching = wanted ? this.labels.map(matches) : null;
    for (const lane of this.lanes) for (const row of lane.rows) row.layers = null;
    const ids = [];
    let time = 0;
    for (let id = 0; wanted && id < this.count; id++) {
      if (this.isDimmed(id)) continue;
      ids.push(id);
      time += this.duration[id];
    }
    return { ids, time };
  }

  placeOf(id) {
    const lane = this.lanes.find(({ limit }) => id < limit);
    const holds = ({ all }) => all.ids.includes(id, all.countBefore(this.start[id]));
    return { lane, row: lane.rows.find(holds) };
  }
}
