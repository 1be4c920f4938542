"""The page of a trace, as a reader meets it in a browser."""

import json
import shutil
from pathlib import Path

import pytest
from traces import Trace

MISSING = "no browser to test with: run scripts/install-packages browser"
webdriver = pytest.importorskip("selenium.webdriver", reason=MISSING)
pytestmark = pytest.mark.skipif(
    not (shutil.which("chromium") and shutil.which("chromedriver")), reason=MISSING
)

STATES = ["computing", "upload", "download", "neighbour", "disk", "host"]
ENTER, RIGHT = "\ue007", "\ue014"

COLOUR_SHARES = """
const [id, x, y, width, height] = arguments;
const box = [x, y, width, height].map((length) => Math.round(length * devicePixelRatio));
const pixels = new Uint32Array(byId(id).getContext("2d").getImageData(...box).data.buffer);
const theme = currentTheme();
const share = (pixel) => pixels.filter((other) => other === pixel).length / pixels.length;
return Object.fromEntries([...Object.keys(SPAN_COLOURS), "idle", "line", "track"]
  .map((name) => [name, share(pixelOf(theme[name]))]));
"""

# Counted from outside, so that the page's own bookkeeping is not what is tested.
WORK_OF_A_FRAME = """
const { context } = timeline.surface;
const work = { calls: 0, reads: 0, rows: 0 };
const methods = { fillRect: "calls", fillText: "calls", putImageData: "rows" };
timeline.draw();
for (const [name, tally] of Object.entries(methods)) context[name] = () => work[tally]++;
const rows = spans.lanes.flatMap((lane) => lane.rows);
const sequences = new Set(
  rows.flatMap((row) => [row.all, ...(row.layers ?? []).map((layer) => layer.sequence)]));
const undo = [...sequences].map((sequence) => {
  const { starts } = sequence;
  const get = (_, key) => (work.reads += key !== "length", starts[key]);
  sequence.starts = new Proxy(starts, { get });
  return () => Object.assign(sequence, { starts });
});
timeline.draw();
undo.forEach((step) => step());
for (const name in methods) delete context[name];
return work;
"""


@pytest.fixture(scope="module")
def browser():
    options = webdriver.ChromeOptions()
    options.binary_location = shutil.which("chromium")
    for flag in (
        "--headless=new",
        "--no-sandbox",
        "--disable-dev-shm-usage",
        "--disable-background-networking",
        "--disable-smooth-scrolling",
        "--window-size=1300,1000",
    ):
        options.add_argument(flag)
    options.set_capability("goog:loggingPrefs", {"browser": "ALL"})
    service = webdriver.chrome.service.Service(shutil.which("chromedriver"))
    driver = webdriver.Chrome(service=service, options=options)
    yield driver
    driver.quit()


class Page:
    def __init__(self, browser, programs):
        self.browser = browser
        self.programs = programs
        self.js = browser.execute_script

    def open(self, trace):
        self.programs.run("trace", "view", trace.save(), "-o", "run.html")
        self.browser.get(Path("run.html").resolve().as_uri())
        self.js("byId('timeline-part').scrollIntoView()")
        self.settle()

    def summary(self):
        return json.loads(self.programs.run("trace", "summary", "run.json", "--json").stdout)

    def settle(self):
        self.browser.execute_async_script("requestAnimationFrame(arguments[0])")

    def find(self, selector):
        return self.browser.find_element("css selector", selector)

    def texts(self, selector):
        script = "return [...document.querySelectorAll(arguments[0])].map((e) => e.innerText)"
        return self.js(script, selector)

    def text(self, selector):
        return self.find(selector).text

    def click(self, selector):
        self.find(selector).click()
        self.settle()

    def type(self, selector, keys):
        self.find(selector).send_keys(keys)
        self.settle()

    def view(self):
        return self.js("return [timeline.view.from, timeline.view.to]")

    def row(self, lane, rank=0, depth=0):
        """Its left, top, width and height on the canvas."""
        script = """
        const [name, rank, depth] = arguments;
        const rows = timeline.items.filter((it) => it.rank === rank && it.lane?.name === name);
        const { top, height } = rows[depth];
        return [timeline.left, top - timeline.scroller.scrollTop, timeline.width, height];
        """
        return self.js(script, lane, rank, depth)

    def place(self, time, lane, **which):
        left, top, width, height = self.row(lane, **which)
        first, last = self.view()
        return left + (time - first) / (last - first) * width, top + height / 2

    def colours(self, box, canvas="timeline"):
        return self.js(COLOUR_SHARES, canvas, *box)

    def mouse(self, what, place, canvas="timeline", **more):
        corner = self.js("return byId(arguments[0]).getBoundingClientRect()", canvas)
        event = {"type": what, "x": corner["x"] + place[0], "y": corner["y"] + place[1], **more}
        self.browser.execute_cdp_cmd("Input.dispatchMouseEvent", event)
        self.settle()

    def drag(self, start, end):
        self.mouse("mousePressed", start, button="left", clickCount=1)
        self.mouse("mouseMoved", end, button="left")
        self.mouse("mouseReleased", end, button="left", clickCount=1)

    def hover(self, place, canvas="timeline"):
        self.mouse("mouseMoved", place, canvas)
        facts = dict(zip(self.texts("#tip dt"), self.texts("#tip dd"), strict=True))
        return {"name": self.text("#tip strong"), **facts}


@pytest.fixture
def page(browser, programs):
    yield Page(browser, programs)
    browser.execute_cdp_cmd("Emulation.clearDeviceMetricsOverride", {})
    browser.execute_cdp_cmd("Emulation.setEmulatedMedia", {"features": []})
    assert [entry for entry in browser.get_log("browser") if entry["level"] == "SEVERE"] == []


def taking_turns(ranks=1, turns=10):
    """Each second, the device waits a quarter for an upload and computes for the rest."""
    trace = Trace(ranks)
    for rank in range(ranks):
        for turn in range(turns):
            start = turn * 1e6
            trace.span("upload", "tile", start, 0.25e6, rank, bytes=2**30)
            trace.kernel("odd" if turn % 2 else "even", start + 0.25e6, 0.75e6, rank=rank)
    return trace


def test_lanes_are_drawn_in_the_colours_of_their_states(page):
    page.open(taking_turns())
    # The top of a row has no letters.
    state, compute, upload = (
        page.colours([*page.row(lane)[:3], 2]) for lane in ("state", "compute", "upload")
    )
    assert [state["computing"], state["upload"]] == pytest.approx([0.75, 0.25], abs=0.01)
    assert [compute["computing"], compute["track"]] == pytest.approx([0.75, 0.25], abs=0.01)
    assert [upload["upload"], upload["track"]] == pytest.approx([0.25, 0.75], abs=0.01)


def test_the_wheel_zooms_about_the_pointer_and_dragging_pans(page):
    page.open(taking_turns())
    x, y = page.place(3e6, "compute")
    page.mouse("mouseWheel", (x, y), deltaX=0, deltaY=-400)
    first, last = page.view()
    assert last - first < 5e6
    assert page.place(3e6, "compute")[0] == pytest.approx(x, abs=4)
    page.drag((x, y), (x - 200, y))
    assert page.place(3e6, "compute")[0] == pytest.approx(x - 200, abs=4)
    page.click("#reset")
    assert page.view() == [0, 10e6]


def test_keys_zoom_and_pan_but_never_leave_the_run(page):
    page.open(taking_turns())
    page.type("#timeline", "+")
    assert page.view() == [2.5e6, 7.5e6]
    assert page.text("#range") == "Showing 5 s of 10 s"
    page.type("#timeline", RIGHT * 9)
    assert page.view() == [5e6, 10e6]
    page.type("#timeline", "---")
    assert page.view() == [0, 10e6]
    page.type("#timeline", "+" * 40)
    assert page.colours([*page.row("upload")[:3], 2])["upload"] == pytest.approx(0.5, abs=0.01)
    page.type("#timeline", "0")
    assert page.view() == [0, 10e6]


def test_search_counts_highlights_and_visits_its_matches(page):
    page.open(taking_turns())
    page.type("#search", "ODD")
    assert page.text("#found") == "5 matches, 3.75 s in total"
    lit = page.colours([*page.row("compute")[:3], 2])["computing"]
    assert lit == pytest.approx(0.375, abs=0.01)
    page.type("#timeline", "++++++")
    page.js("timeline.show(0, timeline.length)")
    page.type("#search", ENTER * 2)
    assert page.text("#found").startswith("2 of 5 matches")
    first, last = page.view()
    assert first < 3.25e6 < 4e6 < last < 4.25e6
    page.click("#previous")
    page.click("#previous")
    assert page.text("#found").startswith("5 of 5 matches")
    page.type("#search", "ity")
    assert page.text("#found") == "No matches"


def test_hovering_tells_all_about_a_span(page):
    page.open(taking_turns())
    told = page.hover(page.place(2.1e6, "upload"))
    wanted = {"name": "tile", "Duration": "250 ms", "Size": "1 GiB", "Rate": "4.29 GB/s"}
    assert wanted.items() <= told.items()
    assert told["Start"] == "2.000 s"
    told = page.hover(page.place(1.5e6, "compute"))
    assert {"name": "odd", "Kind": "Kernel", "registers": "64"}.items() <= told.items()
    page.mouse("mouseMoved", page.place(2.6e6, "upload"))
    assert not page.find("#tip").is_displayed()


def test_a_span_inside_another_gets_a_row_below_it(page):
    trace = taking_turns()
    trace.span("pass", "outer", 0, 8e6)
    trace.span("wait", "inner", 0, 2e6)
    trace.span("pass", "later", 8e6, 2e6)
    page.open(trace)
    assert page.hover(page.place(1e6, "host"))["name"] == "outer"
    assert page.hover(page.place(1e6, "host", depth=1))["name"] == "inner"
    assert page.hover(page.place(9e6, "host"))["name"] == "later"


def test_shares_add_up_to_exactly_one_hundred(page):
    trace = Trace()
    trace.span("upload", "in", 0, 1e6)
    trace.kernel("work", 1e6, 1e6)
    trace.span("download", "out", 2e6, 1e6)
    page.open(trace)
    shown = [float(text.rstrip("%")) for text in page.texts("#shares td")[2:]]
    assert sum(round(10 * percent) for percent in shown) == 1000
    seconds = page.summary()["ranks"][0]["seconds"]
    assert shown == pytest.approx([100 * seconds[state] / 3 for state in STATES], abs=0.1)


def test_findings_come_in_the_order_of_the_summary(page):
    trace = taking_turns()
    trace.kernel("tiny", 10e6, 10e6, blocks=4)
    page.open(trace)
    findings = page.summary()["findings"]
    assert findings
    assert page.texts(".finding h3") == [finding["title"] for finding in findings]
    for card, finding in zip(page.texts(".finding"), findings, strict=True):
        assert all(words in card for words in (finding["advice"], *finding["flags"]))


def test_a_healthy_run_raises_no_alarm(page):
    trace = Trace()
    trace.kernel("work", 0, 1e6, bytes=1.5e12)
    page.open(trace)
    assert page.text("#findings").startswith("Nothing stands out")
    assert page.text("#notices") == ""
    assert "--trace-blocks NAME" in page.text("#blocks-part")
    cells = [" ".join(cell.split()) for cell in page.texts("#kernels td")]
    assert cells == [
        "work f",
        "1 s 100% of all kernels",
        "1",
        "8,000 10 waves",
        "128 128 threads",
        "64",
        "1 KiB",
        "50% limited by registers",
        "1.5 TB/s 75% of 2 TB/s",
    ]


def test_a_long_list_of_kernels_can_be_filtered_and_leads_to_the_timeline(page):
    trace = Trace()
    for number in range(300):
        trace.kernel(f"step {number:03}", number * 1e3, 500 + number)
    page.open(trace)
    assert page.texts("#kernels button")[0] == "step 299"
    page.click("#more-kernels")
    assert page.text("#kernel-count") == "Showing 112 of 300 kernels"
    page.type("#kernel-filter", "step 007")
    page.click("#kernels button")
    assert page.text("#found") == "1 match, 507 \u00b5s in total"


def test_names_that_look_like_markup_stay_text(page):
    name = "</script><img src=x onerror=\"window.hit=1\"><!--'&amp;' @SPANS@ \\ \u00e9"
    trace = Trace(program=name)
    trace.kernel(name, 0, 1e6, blocks=1, function=name, remark=name)
    trace.span("host", "other", 0, 1e6, lane=name)
    trace.blocks(name, [(0, 0, 1000, 128)])
    trace.fact("failure", text=name)
    trace.fact("note", text=name)
    page.open(trace)
    told = page.hover(page.place(5e5, "compute"))
    assert told["name"] == told["remark"] == name
    for selector in ("#program", "#kernels button", "#launch option", "#notices .failure"):
        assert name in page.texts(selector)[0]
    assert name in page.texts("#notices p")[1]
    assert page.js("return [document.images.length, window.hit]") == [0, None]


def test_the_page_forbids_loading_anything(page):
    page.open(taking_turns())
    refused = page.browser.execute_async_script("""
        document.onsecuritypolicyviolation = (event) => arguments[0](event.effectiveDirective);
        new Image().src = "run.json";
    """)
    assert refused == "img-src"
    assert all(entry["source"] == "security" for entry in page.browser.get_log("browser"))


def test_a_run_that_failed_before_any_work_still_has_a_page(page):
    trace = Trace()
    trace.fact("failure", text="no such file")
    page.open(trace)
    assert "no such file" in page.text(".failure")
    assert "no kernels" in page.text("#kernels-part")
    assert "NaN" not in page.text("main")


def test_blocks_show_empty_multiprocessors_a_ragged_wave_and_idle_lanes(page):
    trace = taking_turns()
    full = [(sm, 0, 10_000, 128) for sm in range(60) for _ in range(2)]
    late = [(sm, 10_000, 20_000, 32) for sm in range(15) for _ in range(2)]
    trace.blocks("uneven", full + late)
    trace.blocks("even", [(sm, 0, 10_000, 128) for sm in range(100)])
    page.open(trace)
    verdict = page.text("#verdict")
    assert "150 blocks of 128 threads ran in 20 \u00b5s, at most 120 at a time" in verdict
    assert "40 of 100 multiprocessors stayed empty" in verdict
    assert "ragged: for the final 10 \u00b5s, 50% of the kernel" in verdict
    assert "15% of the threads had no work" in verdict

    page.click("#tall")
    left, top, width, height = page.js(
        "return [blockChart.left, BLOCK_ROWS_TOP, blockChart.width, blockChart.rowHeight]"
    )

    def late_half(sm):
        return page.colours([left + width / 2, top + sm * height, width / 2, height], "blocks")

    assert late_half(3)["idle"] > 0.4
    assert late_half(30)["line"] > 0.8
    early = page.colours([left, top, width / 2, 100 * height], "blocks")
    assert early["computing"] > 0.35
    assert early["line"] > 0.35
    page.js("byId('blocks').scrollIntoView()")
    page.settle()
    told = page.hover((left + 0.75 * width, top + 3.5 * height), "blocks")
    assert {"Ran on": "Multiprocessor 3", "Threads with work": "32 of 128"}.items() <= told.items()

    page.click("#launch option:nth-child(2)")
    assert "Every multiprocessor had work" in page.text("#verdict")
    assert page.texts("#verdict .loss") == []


def test_a_partial_record_of_blocks_says_so_and_blames_no_last_wave(page):
    trace = taking_turns()
    trace.blocks("long", [(0, 0, 100, 128), (1, 0, 100, 128), (2, 0, 900, 128)])
    trace.events[-1]["args"]["total"] = 5000
    page.open(trace)
    assert "Only 3 of the grid's 5,000 blocks were recorded" in page.text("#verdict")
    assert page.texts("#verdict .loss") == []


def test_many_ranks_start_folded_and_only_rows_in_view_are_drawn(page):
    trace = taking_turns(ranks=64)
    trace.span("message", "needle", 5e6, 10, rank=60)
    page.open(trace)
    assert page.js(WORK_OF_A_FRAME)["rows"] < 40
    heading = (40, page.row("state", rank=2)[1] + 10)
    page.drag(heading, heading)
    assert page.hover(page.place(5e5, "compute", rank=2))["Lane"] == "compute, rank 2 on node"
    page.type("#search", "needle" + ENTER)
    page.settle()
    assert page.hover(page.place(5e6 + 5, "message", rank=60))["name"] == "needle"


def test_the_page_follows_a_dark_and_dense_screen(page):
    screen = {"width": 1100, "height": 900, "deviceScaleFactor": 2, "mobile": False}
    dark = {"features": [{"name": "prefers-color-scheme", "value": "dark"}]}
    page.browser.execute_cdp_cmd("Emulation.setDeviceMetricsOverride", screen)
    page.browser.execute_cdp_cmd("Emulation.setEmulatedMedia", dark)
    page.open(taking_turns())
    canvas = page.find("#timeline")
    assert canvas.get_property("width") == 2 * canvas.get_property("clientWidth")
    corner = "return timeline.surface.context.getImageData(0, 0, 1, 1).data[0]"
    assert page.js(corner) < 64
    page.click("#theme")
    assert page.js(corner) == 255


def test_a_million_spans_show_their_true_shares_for_little_work(page):
    trace = Trace()
    trace.span("upload", "in", 0, 1)
    trace.span("kernel", "work", 1, 3)
    upload, kernel = (event for event in trace.events if event["ph"] == "X")
    for start in range(4, 1_000_000, 4):
        trace.events += [{**upload, "ts": start}, {**kernel, "ts": start + 1}]
    page.open(trace)
    # Half of them are the states that the other half cause.
    assert page.js("return spans.count") == 1_000_000
    left, top, _, height = page.row("state")
    column = page.colours([left + 500, top, 1, height])
    assert [column["computing"], column["upload"]] == pytest.approx([0.75, 0.25], abs=0.04)
    assert page.colours(page.row("upload"))["upload"] == pytest.approx(0.25, abs=0.04)
    for _ in range(4):
        work = page.js(WORK_OF_A_FRAME)
        assert 0 < work["calls"] < 1000
        assert 0 < work["reads"] < 300_000
        page.type("#timeline", "++++")
    page.type("#search", "work")
    assert page.text("#found") == "250,000 matches, 750 ms in total"
