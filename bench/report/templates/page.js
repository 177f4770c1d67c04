"use strict";
// The page draws `data`, which report/page_data.py has computed and rounded, in the view that the address names.

const byId = id => document.getElementById(id);
const MENUS = ["aspect", "subset", "metric", "against"];
const methods = new Map(data.methods.map((method, place) => [method.label, { ...method, place }]));
const metrics = new Map(data.metrics.map(metric => [metric.name, metric]));

/** Text enters the page only as text nodes, so a method's name is never markup. */
function add(parent, tag, attributes = {}, text = "") {
  const isDrawing = tag === "svg" || parent instanceof SVGElement;
  const node = isDrawing ? document.createElementNS("http://www.w3.org/2000/svg", tag) : document.createElement(tag);
  for (const [name, value] of Object.entries(attributes)) node.setAttribute(name, value);
  node.textContent = text;
  return parent.appendChild(node);
}

// ---- The view. The address is its only store, so links, reloads and Back all agree.

function readView() {
  const address = new URLSearchParams(location.hash.slice(1));
  const view = { sort: address.get("sort"), order: address.get("order"), hide: address.getAll("hide") };
  view.highlight = methods.has(address.get("highlight")) ? address.get("highlight") : null;
  for (const menu of MENUS) {
    const choices = [...byId(menu).options].map(option => option.value);
    view[menu] = choices.includes(address.get(menu)) ? address.get(menu) : choices[0];
  }
  return view;
}

function changeView(changes) {
  const address = new URLSearchParams();
  for (const [name, values] of Object.entries({ ...readView(), ...changes })) {
    for (const value of [values].flat()) if (value) address.append(name, value);
  }
  history.pushState(null, "", `#${address}`);
  draw();
}

const cellOf = (aspect, subset) => data.cells.find(cell => cell.aspect === aspect && cell.subset === subset);
const isAscending = (view, key) => view.order ? view.order === "up" : key === "method" || !metrics.get(key).higher;

function sortKey(view) {
  return view.sort === "method" || metrics.has(view.sort) ? view.sort : view.metric;
}

// ---- Tables

function addName(line, label) {
  add(add(line, "th", { scope: "row" }), "span", {}, methods.get(label)?.name ?? label);
}

function addLine(body, label, view) {
  const line = add(body, "tr", label === view.highlight ? { class: "highlighted" } : {});
  addName(line, label);
  return line;
}

function sortedRows(rows, view) {
  const key = sortKey(view), sign = isAscending(view, key) ? 1 : -1;
  if (key === "method") return [...rows].sort((a, b) => sign * a.method.localeCompare(b.method));
  const defined = rows.filter(row => row.scores[key]), missing = rows.filter(row => !row.scores[key]);
  return [...defined.sort((a, b) => sign * (a.scores[key].value - b.scores[key].value)), ...missing];
}

function addSortingHeading(head, key, label, view) {
  const isSorted = key === sortKey(view), ascending = isAscending(view, key);
  const cell = add(head, "th", { scope: "col" });
  if (isSorted) cell.setAttribute("aria-sort", ascending ? "ascending" : "descending");
  const order = isSorted ? (ascending ? "down" : "up") : null;
  add(cell, "button", { id: `sort-${key}`, "data-key": key }, label).onclick = () => changeView({ sort: key, order });
  if (key !== "method" && !metrics.get(key).higher) add(cell, "small", {}, "lower is better");
}

function addInterval(line, score, scale, colour) {
  const cell = add(line, "td", { class: "words" }, score?.interval ?? "-");
  if (!score?.interval) return;
  const bar = add(cell, "svg", { width: 80, height: 10, "aria-hidden": true });
  add(bar, "line", { x1: scale(score.ends[0]), x2: scale(score.ends[1]), y1: 5, y2: 5, stroke: colour, "stroke-width": 2 });
  add(bar, "circle", { cx: scale(score.value), cy: 5, r: 3, fill: colour });
}

const signed = rounded => (rounded < 0 ? "" : "+") + rounded.toFixed(3);

function differenceTexts(label, against, differences) {
  if (label === against) return ["", "", "the reference"];
  const test = differences[methods.get(label).place];
  if (!test) return ["-", "-", "untested"];
  const [difference, low, high, verdict] = test;
  return [signed(difference), `${signed(low)} to ${signed(high)}`, data.verdicts[verdict]];
}

function addDifference(line, [difference, interval, verdict]) {
  const tone = ["better", "worse"].includes(verdict) ? verdict : "quiet";
  add(line, "td", { "data-column": "difference" }, difference);
  add(line, "td", { "data-column": "difference-interval" }, interval);
  add(line, "td", { "data-column": "verdict", class: `words ${tone}` }, verdict);
}

function drawScores(cell, view) {
  const table = byId("scores"), { metric } = view;
  const others = [...metrics.keys()].filter(name => name !== metric);
  const comparisons = cell.comparisons[metric], against = view.against || comparisons.best;
  const differences = comparisons.against[methods.get(against).place];
  const head = add(add(table, "thead"), "tr"), body = add(table, "tbody");
  addSortingHeading(head, "method", "Method", view);
  addSortingHeading(head, metric, metrics.get(metric).label, view);
  add(head, "th", { scope: "col", class: "words" }, "95% interval");
  add(add(head, "th", { scope: "col" }, "Difference"), "small", {}, `from ${against}`);
  add(head, "th", { scope: "col" }, "Its interval");
  add(head, "th", { scope: "col", class: "words" }, "Verdict");
  for (const name of others) addSortingHeading(head, name, metrics.get(name).label, view);

  const ends = cell.rows.flatMap(({ scores }) => scores[metric]?.ends ?? []);
  const least = Math.min(...ends), span = Math.max(...ends) - least || 1;
  const scale = value => 5 + 70 * (value - least) / span;
  for (const row of sortedRows(cell.rows, view)) {
    const line = addLine(body, row.method, view), score = row.scores[metric];
    line.dataset.method = row.method;
    const chosen = add(line, "td", { class: "chosen" });
    add(chosen, "span", { "data-column": metric }, score?.text ?? "-");
    if (score?.sd) add(chosen, "span", { class: "quiet" }, ` ± ${score.sd}`);
    addInterval(line, score, scale, methods.get(row.method).colour);
    addDifference(line, differenceTexts(row.method, against, differences));
    for (const name of others) add(line, "td", { "data-column": name }, row.scores[name]?.text ?? "-");
  }
}

function drawPublished(cell, view) {
  const shown = [...metrics.values()].filter(({ name }) => cell.published.some(row => row.scores[name]));
  const head = add(add(byId("published"), "thead"), "tr"), body = add(byId("published"), "tbody");
  for (const heading of ["Method", ...shown.map(metric => metric.label)]) add(head, "th", { scope: "col" }, heading);
  for (const row of cell.published) {
    const line = addLine(body, row.method, view);
    for (const { name } of shown) add(line, "td", {}, row.scores[name]?.text ?? "-");
  }
  byId("published-section").hidden = !shown.length;
}

function drawStrata(cell, view) {
  for (const { kind, explanation, strata, rows } of cell.strata) {
    add(byId("strata"), "h3", {}, `By ${kind}`);
    add(byId("strata"), "p", { class: "quiet" }, explanation);
    const table = add(add(byId("strata"), "div", { class: "wide" }), "table");
    const head = add(add(table, "thead"), "tr"), body = add(table, "tbody");
    add(head, "th", { scope: "col" }, "Method");
    for (const [name, size] of strata) add(add(head, "th", { scope: "col" }, name), "small", {}, size && `n = ${size}`);
    for (const [label, ...scores] of rows) {
      const line = addLine(body, label, view);
      for (const score of scores) add(line, "td", {}, score);
    }
  }
  byId("strata-section").hidden = !cell.strata.length;
}

// ---- Curves

const pen = label => ({ stroke: methods.get(label).colour, "stroke-dasharray": methods.get(label).dash, "stroke-width": 1.8, fill: "none" });
const roundedUp = value => 5 * Math.ceil(value / 5) || 5;

function drawAxes(svg, title, [xLabel, xMax], [yLabel, yMax]) {
  const x = value => 52 + 350 * value / xMax, y = value => 315 - 285 * value / yMax;
  for (let tick = 0; tick <= 5; tick++) {
    const across = xMax * tick / 5, up = yMax * tick / 5;
    add(svg, "path", { d: `M${x(across)} 30V315M52 ${y(up)}H402`, stroke: "#e3e3e3" });
    add(svg, "text", { x: x(across), y: 332, "text-anchor": "middle" }, Number(across.toPrecision(3)));
    add(svg, "text", { x: 46, y: y(up) + 4, "text-anchor": "end" }, Number(up.toPrecision(3)));
  }
  add(svg, "text", { x: 227, y: 18, "text-anchor": "middle", "font-weight": 600 }, title);
  add(svg, "text", { x: 227, y: 354, "text-anchor": "middle" }, xLabel);
  add(svg, "text", { transform: "translate(13 172) rotate(-90)", "text-anchor": "middle" }, yLabel);
  return { x, y };
}

function drawPlot(title, curves, across, up, view) {
  const description = `${title}: ${up[0]} against ${across[0]}`;
  const svg = add(byId("plots"), "svg", { viewBox: "0 0 420 360", role: "img", "aria-label": description });
  const { x, y } = drawAxes(svg, title, across, up);
  const area = add(svg, "svg", { y: 25, width: 420, height: 335, viewBox: "0 25 420 335" });  // clips what is above
  for (const curve of curves.filter(curve => !view.hide.includes(curve.method))) {
    const emphasis = !view.highlight ? "" : curve.method === view.highlight ? "highlighted" : "faded";
    const group = add(area, "g", { class: emphasis, "data-method": curve.method });
    add(group, "title", {}, curve.method);
    add(group, "polyline", { points: curve.x.map((value, step) => `${x(value)},${y(curve.y[step])}`).join(" "), ...pen(curve.method) });
    add(group, "circle", { cx: x(curve.mark[0]), cy: y(curve.mark[1]), r: 4.5, fill: pen(curve.method).stroke, stroke: "white" });
  }
}

/** One aspect shows both kinds of curve. A mean shows, for each of its parts, the kind that its metric comes from. */
function drawCurves(cell, view) {
  const aspects = cell.aspect === "mean" ? Object.keys(data.aspects).filter(aspect => aspect !== "mean") : [cell.aspect];
  const subsets = cell.subset === "mean" ? data.headlineSubsets : [cell.subset];
  const parts = subsets.flatMap(subset => aspects.flatMap(aspect => cellOf(aspect, subset) ?? []));
  for (const part of parts) {
    const title = `${part.aspect}, ${data.subsets[part.subset]}`, { precision, misinformation } = part;
    if (parts.length === 1 || view.metric !== "smin") drawPlot(title, precision, ["Recall", 1], ["Precision", 1], view);
    if (parts.length === 1 || view.metric === "smin") {
      const widest = Math.max(0, ...misinformation.flatMap(curve => curve.x));
      const highest = 2 * Math.max(0, ...misinformation.map(curve => Math.hypot(...curve.mark)));
      drawPlot(title, misinformation, ["Remaining uncertainty", roundedUp(widest)], ["Misinformation", roundedUp(highest)], view);
    }
  }
}

function drawLegend(view) {
  for (const [number, { label, name }] of data.methods.entries()) {
    const entry = add(byId("legend"), "li"), isHighlighted = label === view.highlight;
    const box = add(entry, "input", { type: "checkbox", id: `show-${number}`, "aria-label": `Show the curves of ${label}` });
    const others = view.hide.filter(hidden => hidden !== label);
    box.checked = !view.hide.includes(label);
    box.onchange = () => changeView({ hide: box.checked ? others : [...others, label] });
    const button = add(entry, "button", { id: `highlight-${number}`, "aria-pressed": isHighlighted });
    add(add(button, "svg", { width: 30, height: 10, "aria-hidden": true }), "line", { x1: 0, x2: 30, y1: 5, y2: 5, ...pen(label) });
    button.append(name);
    button.onclick = () => changeView({ highlight: isHighlighted ? null : label });
  }
}

// ---- The page

function draw() {
  const view = readView(), focused = document.activeElement?.id, scrolled = [scrollX, scrollY];
  const cell = cellOf(view.aspect, view.subset);
  const size = cell ? cell.size && `n = ${cell.size}` : "no proteins";
  const place = `${data.aspects[view.aspect]}, ${data.subsets[view.subset]}`;
  for (const menu of MENUS) byId(menu).value = view[menu];
  for (const id of ["scores", "published", "plots", "legend", "strata"]) byId(id).replaceChildren();
  byId("scores-heading").textContent = `${metrics.get(view.metric).label}: ${place}${size && ` (${size})`}`;
  byId("published-heading").textContent = `Published, not ranked: ${place}`;
  byId("curves-heading").textContent = `Curves: ${place}`;
  byId("strata-heading").textContent = `${metrics.get(data.headline).label} by stratum: ${place}`;
  document.title = `${data.title}: ${metrics.get(view.metric).label}, ${place}`;
  if (cell) for (const drawPart of [drawScores, drawPublished, drawCurves, drawStrata]) drawPart(cell, view);
  drawLegend(view);
  scrollTo(...scrolled);
  if (focused) byId(focused)?.focus({ preventScroll: true });
}

for (const menu of MENUS) {
  const resorted = menu === "metric" ? { sort: null, order: null } : {};
  byId(menu).onchange = () => changeView({ [menu]: byId(menu).value, ...resorted });
}
// Links within the page must leave the address alone, since it holds the view.
for (const link of document.querySelectorAll("a[data-jump]")) {
  link.onclick = event => {
    event.preventDefault();
    byId(link.hash.slice(1)).scrollIntoView();
    byId(link.hash.slice(1)).focus();
  };
}
addEventListener("hashchange", draw);
addEventListener("pageshow", draw);  // after the browser has put back what it remembers of the menus
draw();
