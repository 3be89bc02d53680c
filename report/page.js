"use strict";
const tip = document.getElementById("tip");
const buttons = [...document.querySelectorAll("#legend button")];
const shown = (mark) => buttons[mark].getAttribute("aria-pressed") === "true";

buttons.forEach((button, mark) => button.addEventListener("click", () => {
  button.setAttribute("aria-pressed", String(!shown(mark)));
  for (const part of document.querySelectorAll(`[data-series="${mark}"]`)) part.classList.toggle("off", !shown(mark));
}));

function element(tag, ...children) {
  const made = document.createElement(tag);
  made.append(...children);
  return made;
}

function showTip(event, ...children) {
  tip.replaceChildren(...children);
  tip.hidden = false;
  const beside = (at, size, room) => Math.max(4, at + 16 + size < room ? at + 16 : at - 16 - size) + "px";
  tip.style.left = beside(event.clientX, tip.offsetWidth, document.documentElement.clientWidth);
  tip.style.top = beside(event.clientY, tip.offsetHeight, innerHeight);
}

function valuesAt(hover, x) {
  const i = hover.x.reduce((best, at, next) => Math.abs(at - x) < Math.abs(hover.x[best] - x) ? next : best, 0);
  return [element("b", hover.titles[i]), ...hover.rows.filter((row) => shown(row.mark)).map((row) =>
    element("div", ...buttons[row.mark].cloneNode(true).children, element("b", row.values[i])))];
}

for (const figure of document.querySelectorAll("figure")) {
  const chart = figure.querySelector(".chart");
  const hover = JSON.parse(figure.querySelector("script")?.textContent ?? "null");
  const point = (event) => {
    const text = event.target.closest("[data-tip]")?.dataset.tip;
    if (text) {
      showTip(event, text);
    } else if (hover?.x && hover.rows) {
      showTip(event, ...valuesAt(hover, new DOMPoint(event.clientX, event.clientY).matrixTransform(chart.getScreenCTM().inverse()).x));
    } else {
      tip.hidden = true;
    }
  };
  chart.addEventListener("pointermove", point);
  chart.addEventListener("click", point);
  chart.addEventListener("pointerleave", () => { tip.hidden = true; });
}

addEventListener("beforeprint", () => document.querySelectorAll("details").forEach((details) => { details.open = true; }));
