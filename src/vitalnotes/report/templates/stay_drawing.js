"use strict";
// Text only ever enters the page as text nodes, so nothing in a note or a name can run.

const data = JSON.parse(document.getElementById("data").textContent);
const lastHour = data.hours.at(-1);
const RAISES = "#d55e00", LOWERS = "#0072b2", ATTENDS = "#007a59", INK = "#1f2933";

const byId = (id) => document.getElementById(id);
const bytes = (base64) => Uint8Array.from(atob(base64), (letter) => letter.charCodeAt(0));
const largest = (values, least = -Infinity) => values.reduce((a, b) => Math.max(a, b), least);
const smallest = (values) => -largest(values.map((value) => -value));
const scale = (from, to, start, end) => (value) => start + ((value - from) / (to - from)) * (end - start);
const side = (contribution) => (contribution < 0 ? LOWERS : RAISES);

function filled(element, parent, attributes, text) {
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, value);
  if (text !== undefined) element.textContent = text;
  return parent.appendChild(element);
}

const add = (parent, tag, attributes = {}, text) =>
  filled(document.createElement(tag), parent, attributes, text);
const draw = (parent, tag, attributes = {}, text) =>
  filled(document.createElementNS("http://www.w3.org/2000/svg", tag), parent, attributes, text);
const label = (svg, x, y, text, anchor = "middle", more = {}) =>
  draw(svg, "text", { x, y, "text-anchor": anchor, ...more }, text);
const line = (svg, x1, y1, x2, y2, kind) => draw(svg, "line", { x1, y1, x2, y2, class: kind });
const path = (points) => "M" + points.map(([x, y]) => `${x.toFixed(1)} ${y.toFixed(1)}`).join("L");

function canvas(holder, height, width = Math.max(holder.clientWidth, 120)) {
  holder.replaceChildren();
  return [draw(holder, "svg", { width, height, viewBox: `0 0 ${width} ${height}` }), width];
}

function percent(share) {
  const distance = Math.min(share, 1 - share);
  if (distance < 0.0005) return share < 0.5 ? "<0.1%" : ">99.9%";
  return `${(100 * share).toFixed(distance < 0.0995 ? 1 : 0)}%`;
}

const signed = (value) =>
  Math.abs(value) < 0.005 ? "0.00" : (value < 0 ? "−" : "+") + Math.abs(value).toFixed(2);
const shown = (value) =>
  typeof value === "string" ? value : String(Number(value.toPrecision(Math.abs(value) < 1000 ? 3 : 5)));

function roundStep(least, steps = [1, 2, 5, 10]) {
  const power = 10 ** Math.floor(Math.log10(least));
  return power * steps.find((step) => step * power >= least);
}

function ticks(from, to, step) {
  const first = Math.ceil(from / step - 1e-9), count = Math.floor(to / step + 1e-9) - first + 1;
  return Array.from({ length: count }, (_, index) => Number(((first + index) * step).toPrecision(8)));
}

function hourTicks(width) {
  const least = lastHour / Math.max(1, width / 55);
  return ticks(0, lastHour, [1, 2, 3, 6, 12].find((step) => step >= least) ?? 24 * Math.ceil(least / 24));
}

function showBar(holder, contribution, longest) {
  const width = (50 * Math.abs(contribution)) / longest;
  Object.assign(holder.querySelector(".effect i").style, {
    width: `${width}%`,
    left: `${contribution < 0 ? 50 - width : 50}%`,
    background: side(contribution),
  });
  holder.querySelector(".amount").textContent = signed(contribution);
}

// Calls `choose` with the hour under a click, and its height in the figure.
function onHourClick(svg, start, end, choose) {
  svg.addEventListener("click", (event) => {
    const point = new DOMPoint(event.clientX, event.clientY).matrixTransform(svg.getScreenCTM().inverse());
    choose(scale(start, end, 0, lastHour)(point.x), point.y);
  });
}
