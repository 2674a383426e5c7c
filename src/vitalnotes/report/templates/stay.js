// What the reader has chosen, and the page that follows from it.

const FIRST_SHOWN = 6;
const view = { note: null, allNotes: false, allVariables: false };
const noteElements = data.notes.map((_, number) => byId(`note-${number}`));
const bySize = (parts) => (a, b) =>
  Math.abs(parts[b].byHour[view.measured]) - Math.abs(parts[a].byHour[view.measured]);
// A scale holds for all hours, and is never so short that a trifle looks large.
const [longestNote, longestVariable] = [data.notes, data.variables].map((parts) =>
  largest(parts.flatMap((one) => one.byHour.map(Math.abs)), 0.4));

const variableElements = data.variables.map((variable, number) => {
  const row = add(byId("variable-list"), "div", { class: "variable", id: `variable-${number}` });
  const about = add(row, "div", { class: "about" });
  add(about, "strong", {}, variable.title + (variable.shared ? " *" : ""));
  add(add(about, "span", { class: "effect" }), "i");
  add(about, "span", { class: "amount" });
  add(about, "span", { class: "quiet latest" });
  add(row, "div", { class: "course" });
  add(row, "div", { class: "densities quiet" });
  return row;
});

function chooseHour(hour) {
  const distances = data.hours.map((one) => Math.abs(one - hour));
  view.place = distances.indexOf(smallest(distances));
  view.hour = data.hours[view.place];
  view.measured = Math.max(0, data.measuredHours.findLastIndex((one) => one <= view.hour));
  show();
}

function chooseNote(number) {
  view.note = number;
  noteElements[number].open = true;
  chooseHour(data.hours.find((hour) => hour >= Math.max(view.hour, data.notes[number].hour)));
}

function goToNote(number) {
  chooseNote(number);
  noteElements[number].scrollIntoView({ block: "nearest" });
}

// Shows the first of `order`, or all of it, and hides the other elements.
function arrange(elements, order, all, button, noun, kept) {
  const visible = order.filter((number, place) => all || place < FIRST_SHOWN || number === kept);
  const wanted = new Set(visible), list = elements[0].parentNode;
  elements.forEach((element, number) => (element.hidden = !wanted.has(number)));
  visible.forEach((number, place) => {
    if (list.children[place] !== elements[number]) list.insertBefore(elements[number], list.children[place]);
  });
  button.hidden = order.length <= FIRST_SHOWN;
  button.textContent = all ? `Show fewer ${noun}` : `Show all ${order.length} ${noun}`;
  button.dataset.inPrint = `${visible.length} of ${order.length} ${noun} are shown.`;
  return visible;
}

function showNotes() {
  const order = [...data.notes.keys()].filter((number) => data.notes[number].hour <= view.hour);
  if (document.querySelector("[name=order]:checked")?.value === "size") order.sort(bySize(data.notes));
  for (const number of arrange(noteElements, order, view.allNotes, byId("more-notes"), "notes", view.note)) {
    showBar(noteElements[number], data.notes[number].byHour[view.measured], longestNote);
    noteElements[number].classList.toggle("picked", number === view.note);
  }
  byId("no-notes-yet").hidden = order.length > 0;
}

function showVariables() {
  const order = [...data.variables.keys()].sort(bySize(data.variables));
  for (const number of arrange(variableElements, order, view.allVariables, byId("more-variables"), "variables")) {
    const variable = data.variables[number], row = variableElements[number];
    const soFar = variable.values.filter((_, index) => variable.hours[index] <= view.hour);
    const value = (one) => `${shown(one)} ${variable.unit}`.trim();
    row.querySelector(".latest").textContent = [
      soFar.length ? `${value(soFar.at(-1))} at hour ${variable.hours[soFar.length - 1]}` : "Not charted yet",
      variable.typical === null ? "most lack it" : `typical ${shown(variable.typical)}`,
    ].join("; ");
    showBar(row, variable.byHour[view.measured], longestVariable);
    drawCourse(row.querySelector(".course"), variable, view, longestVariable);
    drawDensities(row.querySelector(".densities"), variable, soFar);
  }
}

function show() {
  byId("hour").value = view.place;
  byId("hour").setAttribute("aria-valuetext", `Hour ${view.hour}`);
  byId("hour-shown").textContent = view.hour;
  byId("readout").textContent =
    `Risk ${percent(data.risks[view.place])}` +
    (data.withoutNotes ? `, without notes ${percent(data.withoutNotes[view.place])}` : "") +
    (data.calibrated[view.place] ? "" : " (not calibrated)");
  for (const span of document.querySelectorAll(".measured-hour")) span.textContent = data.measuredHours[view.measured];
  if (data.withoutNotes) byId("chosen-key").hidden = view.note === null;
  drawRisk(view);
  if (data.attention) drawAttention(view);
  if (data.notes.length) showNotes();
  if (data.variables.length) showVariables();
}

function chooseSentence(sentence) {
  const heads = data.heads[data.headsOf[sentence.dataset.key]], weights = bytes(heads.weights);
  const [layers, perLayer] = heads.shape, size = heads.words.length;
  const links = new Array(layers * perLayer).fill(0);
  weights.forEach((weight, index) => {
    const key = index % size, query = Math.floor(index / size) % size, head = Math.floor(index / size ** 2);
    if (key !== query && Math.min(key, query) > 0 && Math.max(key, query) < size - 1) links[head] += weight;
  });
  const first = links.indexOf(largest(links)), layer = byId("layer"), head = byId("head");
  const redraw = () => drawHead(heads, weights, layer.selectedIndex * perLayer + head.selectedIndex);
  for (const [select, count, chosen] of [[layer, layers, Math.floor(first / perLayer)], [head, perLayer, first % perLayer]]) {
    select.replaceChildren(...Array.from({ length: count }, (_, index) => new Option(index + 1)));
    select.selectedIndex = chosen;
    select.onchange = redraw;
  }
  const again = sentence.classList.contains("picked");
  document.querySelector(".sentence.picked")?.classList.remove("picked");
  sentence.classList.toggle("picked", !again);
  sentence.closest(".note").append(byId("heads"));
  byId("heads").hidden = again;
  redraw();
}

function listen(selector, kind, act) {
  for (const element of document.querySelectorAll(selector)) {
    element.addEventListener(kind, (event) => act(element, event));
  }
}

for (const sentence of document.querySelectorAll(".sentence")) {
  if (sentence.dataset.key in data.headsOf) Object.assign(sentence, { tabIndex: 0, role: "button" });
}
listen(".sentence[tabindex]", "click", chooseSentence);
listen(".sentence[tabindex]", "keydown", (sentence, event) => event.key === "Enter" && chooseSentence(sentence));
listen("#hour", "input", (slider) => chooseHour(data.hours[slider.value]));
listen("[name=order]", "change", show);
listen("[name=shade]", "change", (radio) => (byId("notes").dataset.shade = radio.value));
listen(".note summary", "click", (summary) => {
  view.note = summary.parentNode.open ? null : noteElements.indexOf(summary.parentNode);
  show();
});
listen("#more-notes, #more-variables", "click", (button) => {
  const key = button.id === "more-notes" ? "allNotes" : "allVariables";
  view[key] = !view[key];
  show();
});
listen(".result a", "click", (link) => {
  const [kind, number] = link.hash.slice(1).split("-");
  if (kind === "note") view.note = Number(number);
  else view.allVariables ||= Number(number) >= FIRST_SHOWN;
  byId(link.hash.slice(1)).open = true;
  chooseHour(lastHour);
});
addEventListener("resize", show);

chooseHour(lastHour);
for (const note of [...document.querySelectorAll(".note:not([hidden])")].slice(0, 2)) note.open = true;
