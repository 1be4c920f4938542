// The top of the page: what ran, whether it failed, and what cost it time.

function showHeading(summary, spanCount) {
  const program = summary.program || "Unnamed program";
  document.title = `${shortened(program, 80)} - Spillway trace`;
  byId("program").textContent = program;
  const devices = [...new Set(summary.ranks.map((rank) => rank.device))].filter(Boolean);
  const facts = [secondsText(summary.seconds), counted(summary.ranks.length, "rank"), ...devices];
  byId("facts").textContent = [...facts, counted(spanCount, "span")].join(" \u00b7 ");
  if (summary.failure !== null) {
    const lead = element("strong", "", "The run failed: ");
    byId("notices").append(element("p", "notice failure", lead, summary.failure));
  }
  for (const note of summary.notes) byId("notices").append(element("p", "notice", note));
}

function findingCard(finding, runSeconds) {
  const share = runSeconds > 0 ? finding.seconds / runSeconds : 0;
  const cost = element("div", "cost",
    element("strong", "", secondsText(finding.seconds)),
    element("span", "quiet", `${percentText(share)} of the run`),
    meter(share));
  const remedy = finding.flags.map((flag) => element("code", "", flag));
  if (finding.saves > 0) {
    remedy.push(element("span", "quiet", `Should win back about ${secondsText(finding.saves)}.`));
  }
  const story = element("div", "",
    element("h3", "", finding.title),
    element("p", "", finding.detail),
    finding.advice ? element("p", "", element("strong", "", "Try this: "), finding.advice) : null,
    remedy.length ? element("p", "remedy", ...remedy) : null);
  return element("article", "card finding", cost, story);
}

function showFindings({ findings, seconds, failure }) {
  for (const finding of findings) byId("findings").append(findingCard(finding, seconds));
  if (findings.length) return;
  const scope = failure === null ? "this run" : "the part that ran";
  const words = `Nothing stands out: no large loss of time was found in ${scope}.`;
  byId("findings").append(element("p", "card healthy", keyed("computing", words)));
}
