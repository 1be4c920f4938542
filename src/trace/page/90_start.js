// Builds the page from the data that it carries.

const data = JSON.parse(byId("data").textContent);
const spans = new Spans(data, byId("spans").textContent);
// The text is tens of megabytes in a long run, and is not needed again.
byId("spans").remove();

showHeading(data.summary, spans.count);
showFindings(data.summary);
showShares(data.summary);
showLegend(spans);
const timeline = new Timeline(data.summary, spans);
followPointer(timeline);
followKeys(timeline);
showKernels(data.summary, followSearch(timeline));
const blockChart = new BlockChart(data);

function drawCanvases() {
  timeline.draw();
  blockChart.draw();
}

function setTheme(dark) {
  document.documentElement.classList.toggle("dark", dark);
  byId("theme").textContent = dark ? "Light" : "Dark";
  byId("theme").onclick = () => setTheme(!dark);
  drawCanvases();
}

// Moving the window to a screen of another density fires no resize event.
function followDensity() {
  matchMedia(`(resolution: ${devicePixelRatio}dppx)`).addEventListener("change", () => {
    drawCanvases();
    followDensity();
  }, { once: true });
}

const prefersDark = matchMedia("(prefers-color-scheme: dark)");
prefersDark.addEventListener("change", () => setTheme(prefersDark.matches));
setTheme(prefersDark.matches);
followDensity();
window.addEventListener("resize", drawCanvases);
window.addEventListener("scroll", hideTip);
// Unfolding lanes can give the page a scroll bar, which narrows the canvases.
new ResizeObserver(() => {
  timeline.redraw();
  const { surface } = blockChart;
  if (surface && surface.width !== surface.canvas.getBoundingClientRect().width) {
    requestAnimationFrame(() => blockChart.draw());
  }
}).observe(byId("lanes"));
