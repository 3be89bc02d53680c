"use strict";
const all = (selector, root = document) => [...root.querySelectorAll(selector)];
const tip = document.getElementById("tip");
const buttons = all("#legend [data-mark]");
const charts = all("figure").map((figure) => ({
  figure, svg: figure.querySelector(".chart"), plot: JSON.parse(figure.querySelector("script")?.textContent ?? "null"), position: -1,
}));

function element(tag, ...children) {
  const made = document.createElement(tag);
  made.append(...children);
  return made;
}

function shape(tag, attributes, ...children) {
  const made = document.createElementNS("http://www.w3.org/2000/svg", tag);
  for (const [name, value] of Object.entries(attributes)) made.setAttribute(name, value);
  made.append(...children);
  return made;
}

// Choosing series. While none is chosen, all are shown.

const chosen = new Set();
const shown = (mark) => chosen.size === 0 || chosen.has(Number(mark));
const legendEntry = (mark) => [...buttons[mark].cloneNode(true).children];

function showChosen() {
  buttons.forEach((button, mark) => button.setAttribute("aria-pressed", String(chosen.has(mark))));
  for (const part of all("[data-series]")) part.classList.toggle("off", !shown(part.dataset.series));
  document.getElementById("show-all").disabled = chosen.size === 0;
  charts.filter((chart) => chart.plot).forEach(fitAxis);
  closeTip();
}

function highlight(mark) {
  const dims = mark !== null && shown(mark);
  for (const part of all(".chart [data-series]")) part.classList.toggle("dim", dims && Number(part.dataset.series) !== mark);
}

buttons.forEach((button, mark) => {
  button.addEventListener("click", () => {
    if (!chosen.delete(mark)) chosen.add(mark);
    highlight(null);
    showChosen();
  });
  button.addEventListener("pointerenter", (event) => highlight(event.pointerType === "mouse" ? mark : null));
  button.addEventListener("pointerleave", () => highlight(null));
});
document.getElementById("show-all")?.addEventListener("click", () => {
  chosen.clear();
  showChosen();
});

// fitAxis takes the narrowest of the chart's scales that holds every value shown, and moves all parts onto it.
function fitAxis({svg, plot}) {
  const parts = all("[data-y]", svg), valuesOf = (part) => part.dataset.y.split(" ").map(Number);
  const values = parts.filter((part) => !part.closest(".off")).flatMap(valuesOf);
  const holds = (scale) => values.every((value) => value === 0 ? scale.zero : scale.least <= value && value <= scale.most);
  const scale = chosen.size > 0 && values.length > 0 && plot.scales.find(holds) || plot.scales.at(-1);
  const yOf = (place) => plot.bottom + (plot.top - plot.bottom) * Math.min(Math.max((place - scale.low) / (scale.high - scale.low), 0), 1);
  for (const part of parts) {
    const heights = valuesOf(part).map((value) => yOf(plot.log ? Math.log10(value) : value).toFixed(1)).reverse();
    const attribute = part.matches("path") ? "d" : "transform";
    part.setAttribute(attribute, part.getAttribute(attribute).replace(/,[-\d.]+/g, () => "," + heights.pop()));
  }
  const ticks = svg.querySelector(".ticks"), model = ticks.firstElementChild;
  ticks.replaceChildren(...scale.ticks.map(({place, label}) => {
    const tick = model.cloneNode(true);
    tick.setAttribute("transform", `translate(0,${yOf(place).toFixed(1)})`);
    tick.querySelector("text").textContent = label;
    return tick;
  }));
}

// Values, by pointer and by keyboard.

function closeTip() {
  tip.hidden = true;
  all(".cursor").forEach((cursor) => cursor.remove());
}

function showTip({clientX, clientY}, ...children) {
  closeTip();
  tip.replaceChildren(...children);
  tip.hidden = false;
  const beside = (at, size, room) => Math.max(4, at + 16 + size < room ? at + 16 : at - 16 - size) + "px";
  tip.style.left = beside(clientX, tip.offsetWidth, document.documentElement.clientWidth);
  tip.style.top = beside(clientY, tip.offsetHeight, innerHeight);
}

function showOwnTip(part) {
  const box = part.getBoundingClientRect();
  showTip({clientX: box.x + box.width / 2, clientY: box.bottom - 8}, part.dataset.tip);
}

// showValues also draws the cursor, in every chart that has the same positions.
function showValues({plot}, position, at) {
  showTip(at, element("b", plot.titles[position]), ...plot.rows.filter((row) => shown(row.mark)).map((row) =>
    element("div", ...legendEntry(row.mark), element("b", row.values[position]))));
  for (const other of charts.filter((chart) => chart.plot?.titles.join() === plot.titles.join())) {
    const x = other.plot.x[position];
    other.position = position;
    other.svg.append(shape("line", {class: "cursor", x1: x, x2: x, y1: other.plot.top, y2: other.plot.bottom}));
  }
}

function point(chart, event) {
  const text = event.target.closest("[data-tip]")?.dataset.tip, places = chart.plot?.x ?? [];
  if (text) return showTip(event, text);
  if (places.length === 0) return closeTip();
  const {x} = new DOMPoint(event.clientX, event.clientY).matrixTransform(chart.svg.getScreenCTM().inverse());
  showValues(chart, places.reduce((best, at, next) => Math.abs(at - x) < Math.abs(places[best] - x) ? next : best, 0), event);
}

function step(chart, event) {
  const parts = all("[data-tip]", chart.svg).filter((part) => !part.closest(".off")), count = chart.plot?.x?.length ?? parts.length;
  const stride = event.shiftKey ? 10 : 1;
  const next = {ArrowLeft: chart.position - stride, ArrowRight: chart.position + stride, Home: 0, End: count}[event.key];
  if (next === undefined || count === 0 || event.altKey || event.metaKey) return;
  event.preventDefault();
  chart.position = Math.min(Math.max(next, 0), count - 1);
  if (!chart.plot) return showOwnTip(parts[chart.position]);
  const {x, y} = new DOMPoint(chart.plot.x[chart.position], chart.plot.top).matrixTransform(chart.svg.getScreenCTM());
  showValues(chart, chart.position, {clientX: x, clientY: y});
}

for (const chart of charts) {
  chart.svg.addEventListener("pointermove", (event) => event.pointerType === "touch" || point(chart, event));
  chart.svg.addEventListener("click", (event) => point(chart, event));
  chart.svg.addEventListener("keydown", (event) => step(chart, event));
}
for (const term of all("abbr")) {
  for (const name of ["pointerenter", "focus", "click"]) term.addEventListener(name, () => showOwnTip(term));
}
for (const part of all(".chart, abbr")) {
  part.addEventListener("pointerleave", (event) => event.pointerType === "touch" || closeTip());
  part.addEventListener("blur", closeTip);
}
addEventListener("pointerdown", closeTip);
addEventListener("keydown", (event) => event.key === "Escape" && closeTip());
// Moving the focus scrolls too, and then the term's tip must follow it.
addEventListener("scroll", () => document.activeElement.matches("abbr:focus-visible") && !tip.hidden ? showOwnTip(document.activeElement) : closeTip());

// Taking things away.

// namedMarks returns the series that a chart shows and that need a legend.
const namedMarks = ({svg}) => (svg.dataset.marks.match(/\d+/g) ?? []).filter(shown);

// standalone returns a chart as it is shown now, between its title and its legend, on white.
function standalone(chart) {
  const margin = 12, line = 17, indent = 42, title = chart.figure.querySelector("figcaption b").textContent;
  const pen = document.createElement("canvas").getContext("2d"), family = chart.svg.getAttribute("font-family");
  const widthOf = (text) => Object.assign(pen, {font: "12px " + family}).measureText(text).width;
  const words = (x, y, text) => shape("text", {x, y, "font-size": 12, fill: "#222"}, text);
  const box = chart.svg.viewBox.baseVal, copy = chart.svg.cloneNode(true), legend = [];
  all(".off, .cursor", copy).forEach((part) => part.remove());
  let x = 0, y = box.height + 3 * line, width = Math.max(box.width, widthOf(title));
  for (const mark of namedMarks(chart)) {
    const [swatch, name] = legendEntry(mark), room = indent + widthOf(name.textContent);
    if (x > 0 && x + room > width) [x, y] = [0, y + line];
    legend.push(shape("g", {transform: `translate(${margin + x},${y - 10})`}, ...swatch.childNodes), words(margin + x + indent, y, name.textContent));
    [x, width] = [x + room + 14, Math.max(width, room)];
  }
  const size = {width: Math.ceil(width + 2 * margin), height: Math.ceil(y + margin)};
  return shape("svg", {...size, viewBox: `0 0 ${size.width} ${size.height}`, "font-family": family}, shape("rect", {...size, fill: "#fff"}),
    words(margin, line + 4, title), shape("g", {transform: `translate(${margin},${2 * line})`}, ...copy.childNodes), ...legend);
}

function download(name, blob) {
  Object.assign(element("a"), {href: URL.createObjectURL(blob), download: name}).click();
}

async function save(chart, format) {
  const text = new XMLSerializer().serializeToString(standalone(chart)), name = `${chart.figure.id}.${format}`;
  if (format === "svg") return download(name, new Blob([text], {type: "image/svg+xml"}));
  const image = Object.assign(new Image(), {src: "data:image/svg+xml," + encodeURIComponent(text)});
  await image.decode();
  const canvas = Object.assign(element("canvas"), {width: 3 * image.width, height: 3 * image.height});
  canvas.getContext("2d").drawImage(image, 0, 0, canvas.width, canvas.height);
  canvas.toBlob((blob) => download(name, blob));
}

for (const chart of charts) {
  for (const button of all("[data-format]", chart.figure)) button.addEventListener("click", () => save(chart, button.dataset.format));
}
for (const button of all("[data-file]")) {
  button.addEventListener("click", () => download(button.dataset.file, new Blob([button.parentElement.querySelector("pre").textContent], {type: "application/yaml"})));
}

// On paper each chart gets its own legend, since the page's may be on another sheet.
const opened = [];
addEventListener("beforeprint", () => {
  closeTip();
  opened.push(...all("details:not([open]):not(.file)"));
  for (const details of opened) details.open = true;
  for (const chart of charts) chart.figure.querySelector(".key").replaceChildren(...namedMarks(chart).map((mark) => element("span", ...legendEntry(mark))));
});
addEventListener("afterprint", () => {
  for (const details of opened.splice(0)) details.open = false;
});
