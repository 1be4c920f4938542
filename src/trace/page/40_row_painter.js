// Paints one row of spans. Each column of pixels is filled by each colour's share of its time.

const LEAST_WIDTH_FOR_EDGE = 8;
const LEAST_WIDTH_FOR_NAME = 36;

class RowPainter {
  constructor(surface, spans) {
    this.surface = surface;
    this.spans = spans;
  }

  begin(view, left, width) {
    Object.assign(this, view, { left, width });
    const columns = this.surface.pixels(width);
    if (columns === this.shares?.length) return;
    this.shares = new Float64Array(columns);
    this.edges = new Float64Array(columns + 1);
    this.stacked = new Float64Array(columns);
    this.filled = new Uint16Array(columns);
    this.images = new Map();
  }

  x(time) {
    return this.left + clamp((time - this.from) / (this.to - this.from), 0, 1) * this.width;
  }

  paint(row, top, height) {
    const { surface, shares } = this;
    const down = surface.pixels(top + height) - surface.pixels(top);
    if (!this.images.has(down)) this.images.set(down, new ImageData(shares.length, down));
    const image = this.images.get(down);
    const pixels = new Uint32Array(image.data.buffer).fill(pixelOf(surface.theme.track));
    this.stacked.fill(0);
    this.filled.fill(0);
    row.all.columnEdges(this.from, (this.to - this.from) / shares.length, this.edges);
    for (const { sequence, colour, dimmed } of this.spans.layersOf(row)) {
      sequence.shares(this.edges, shares);
      const pixel = pixelOf(surface.theme[colour], surface.theme.track, dimmed ? 0.22 : 1);
      // A match must be seen however short it is.
      const least = this.spans.matching && !dimmed ? down >> 1 : 1;
      this.stack(pixels, down, pixel, least);
    }
    surface.context.putImageData(image, surface.pixels(this.left), surface.pixels(top));
    surface.calls++;
    this.nameWideSpans(row.all, top, height);
  }

  stack(pixels, down, pixel, least) {
    const { shares, stacked, filled } = this;
    const columns = shares.length;
    for (let column = 0; column < columns; column++) {
      if (shares[column] === 0) continue;
      stacked[column] += shares[column];
      const level = Math.min(down, Math.max(least, Math.round(stacked[column] * down)));
      let y = filled[column];
      for (; y < level; y++) pixels[(down - 1 - y) * columns + column] = pixel;
      filled[column] = y;
    }
  }

  // Probes as far apart as the least width meet every span that is wide enough.
  nameWideSpans(sequence, top, height) {
    const { surface, spans } = this;
    const stride = ((this.to - this.from) / this.width) * LEAST_WIDTH_FOR_EDGE;
    let count = 0;
    for (let probe = 1; probe <= this.width / LEAST_WIDTH_FOR_EDGE; probe++) {
      const earlier = count;
      count = sequence.countBefore(this.from + probe * stride, count);
      if (count === earlier) continue;
      const id = sequence.ids[count - 1];
      const [start, end] = [this.x(spans.start[id]), this.x(sequence.end(count - 1))];
      if (end - start < LEAST_WIDTH_FOR_EDGE) continue;
      const merges = count > 1 && start - this.x(sequence.end(count - 2)) < 1 &&
        spans.colourOf(id) === spans.colourOf(sequence.ids[count - 2]);
      if (merges && start > this.left) surface.box("track", start, top, 0, height);
      if (end - start < LEAST_WIDTH_FOR_NAME) continue;
      surface.text(spans.isDimmed(id) ? "quiet" : "ink", spans.labelOf(id).name, start + 5,
        top + height / 2 + 0.5, { room: end - start - 8, size: 11 });
    }
  }
}
