// A canvas that takes CSS pixels and puts edges on the screen's own pixels.

const AXIS_HEIGHT = 26;

class Surface {
  constructor(canvas) {
    this.canvas = canvas;
    this.context = canvas.getContext("2d");
  }

  begin(height) {
    const { canvas, context } = this;
    canvas.style.height = `${height}px`;
    this.theme = currentTheme();
    this.ratio = window.devicePixelRatio;
    this.width = canvas.getBoundingClientRect().width;
    this.height = height;
    const [across, down] = [this.pixels(this.width), this.pixels(height)];
    if (canvas.width !== across || canvas.height !== down) {
      [canvas.width, canvas.height] = [across, down];
    }
    // The plots begin to the right of their rows' names.
    this.left = this.width < 700 ? 100 : 170;
    this.plotWidth = Math.max(50, this.width - this.left - 12);
    context.textBaseline = "middle";
    this.calls = 0;
    this.box("card", 0, 0, this.width, height);
  }

  pixels(length) {
    return Math.round(length * this.ratio);
  }

  box(colour, x, y, width, height) {
    const [left, top] = [this.pixels(x), this.pixels(y)];
    const across = Math.max(1, this.pixels(x + width) - left);
    const down = Math.max(1, this.pixels(y + height) - top);
    this.context.fillStyle = this.theme[colour];
    this.context.fillRect(left, top, across, down);
    this.calls++;
  }

  outline(x, y, width, height) {
    this.box("text", x - 1, y - 1, width + 2, 2);
    this.box("text", x - 1, y + height - 1, width + 2, 2);
    this.box("text", x - 1, y, 2, height);
    this.box("text", x + width - 1, y, 2, height);
  }

  text(colour, words, x, y, { room = Infinity, align = "left", weight = 400, size = 12 } = {}) {
    const { context } = this;
    context.font = `${weight} ${size * this.ratio}px ${this.theme.font}`;
    let shown = shortened(words, Math.min(300, Math.ceil(room / 4)));
    for (;;) {
      const excess = context.measureText(shown).width / (room * this.ratio);
      if (excess <= 1) break;
      if (shown.length <= 6) return;
      shown = shortened(shown, Math.max(6, Math.floor(shown.length / excess)));
    }
    context.textAlign = align;
    context.fillStyle = this.theme[colour];
    context.fillText(shown, this.pixels(x), this.pixels(y));
    this.calls++;
  }

  axis(from, to) {
    const { left, plotWidth: width } = this;
    this.box("card", 0, 0, this.width, AXIS_HEIGHT);
    this.box("line", 0, AXIS_HEIGHT - 1, this.width, 1);
    const least = Math.max(1e-3, ((to - from) * 110) / width);
    const power = 10 ** Math.floor(Math.log10(least));
    const step = power * [1, 2, 5, 10].find((factor) => factor * power >= least);
    for (let tick = Math.ceil(from / step); tick * step <= to; tick++) {
      const x = left + ((tick * step - from) / (to - from)) * width;
      const words = momentText(tick * step, step, to);
      this.box("line", x, 7, 1, AXIS_HEIGHT - 7);
      if (x + 7 * words.length < this.width) this.text("quiet", words, x + 5, 14, { size: 11 });
    }
  }

  pointer(event) {
    const { left, top } = this.canvas.getBoundingClientRect();
    return { x: event.clientX - left, y: event.clientY - top };
  }
}
