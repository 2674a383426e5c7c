// Each figure is drawn afresh from `view`: the chosen place in `data.hours`, and the chosen note.

const LEFT = 52, RIGHT = 14;

function hourAxis(svg, x, y, width) {
  for (const hour of hourTicks(width)) label(svg, x(hour), y, hour);
  label(svg, (LEFT + width) / 2, y + 17, "Hours since ICU admission");
}

function drawRisk(view) {
  const top = 10, bottom = 190, axis = bottom + (data.notes.length ? 44 : 18);
  const [svg, width] = canvas(byId("risk"), axis + 22);
  const chosen = view.note === null || !data.withoutNotes ? [] : data.measuredHours.map((hour, index) => {
    const risk = data.risks[data.hours.indexOf(hour)];
    return [hour, risk / (risk + (1 - risk) * Math.exp(data.notes[view.note].byHour[index]))];
  });
  const all = [...data.risks, ...(data.withoutNotes ?? []), ...chosen.map((point) => point[1])];
  const highest = Math.min(1, 1.1 * largest(all, Math.max(data.threshold, 0.01)));
  const step = roundStep(highest / 5, [1, 2, 2.5, 5, 10]), ceiling = Math.ceil(highest / step - 1e-9) * step;
  const x = scale(0, lastHour, LEFT, width - RIGHT), y = scale(0, ceiling, bottom, top);

  data.hours.forEach((hour, index) => {
    if (!data.positive[index]) return;
    const size = { width: x(1) - x(0) + 0.5, height: bottom - top };
    draw(svg, "rect", { x: x(hour - 1), y: top, ...size, fill: "#f3e1ec" });
  });
  for (const tick of ticks(0, ceiling, step)) {
    line(svg, LEFT, y(tick), width - RIGHT, y(tick), "grid");
    label(svg, LEFT - 6, y(tick) + 4, `${shown(100 * tick)}%`, "end");
  }
  label(svg, -(top + bottom) / 2, 9, "Risk", "middle", { transform: "rotate(-90)" });
  hourAxis(svg, x, axis, width);
  line(svg, LEFT, y(data.threshold), width - RIGHT, y(data.threshold), "threshold");

  const curve = (points, kind) =>
    draw(svg, "path", { d: path(points.map(([hour, risk]) => [x(hour), y(risk)])), class: `curve ${kind}` });
  const byHour = (risks) => data.hours.map((hour, index) => [hour, risks[index]]);
  if (data.withoutNotes) curve(byHour(data.withoutNotes), "without");
  if (chosen.length) curve(chosen, "picked");
  curve(byHour(data.risks), "");
  label(svg, LEFT + 4, y(data.threshold) - 5, "Alert threshold", "start", { class: "threshold" });
  if (data.event && data.event.hour >= 0 && data.event.hour < lastHour + 1) {
    const at = x(Math.min(data.event.hour, lastHour));
    line(svg, at, top, at, bottom, "curve thin");
    label(svg, at + (at > width / 2 ? -5 : 5), top + 13, data.event.name, at > width / 2 ? "end" : "start");
  }
  line(svg, x(view.hour), top, x(view.hour), bottom, "cursor");
  draw(svg, "circle", { cx: x(view.hour), cy: y(data.risks[view.place]), r: 4.5, fill: INK });
  onHourClick(svg, LEFT, width - RIGHT, chooseHour);
  drawNoteMarks(svg, view, x, bottom + 17);
}

function drawNoteMarks(svg, view, x, y) {
  if (data.notes.length) label(svg, LEFT - 10, y + 4, "Notes", "end");
  const sizes = data.notes.map((note) => Math.abs(note.byHour[view.measured]));
  const longest = largest(sizes, 0.25), many = data.notes.length > 60;
  // The largest are drawn last, on top. Notes of one hour stand side by side within it.
  for (const number of [...sizes.keys()].sort((a, b) => sizes[a] - sizes[b])) {
    const note = data.notes[number], contribution = note.byHour[view.measured];
    const later = data.notes.filter((other, index) => index > number && other.hour === note.hour).length;
    const at = x(note.hour) - Math.min(12 * later, x(1) - x(0));
    const size = (many ? 2.5 : 4.5) + 4 * (sizes[number] / longest), tip = Math.sign(contribution) * size;
    const silent = sizes[number] < 0.005;
    const shape = silent
      ? { d: `M${at - size / 1.5} ${y}a1 1 0 0 0 ${size / 0.75} 0a1 1 0 0 0 ${-size / 0.75} 0`, fill: "#b8c0c9" }
      : { d: `${path([[at - size, y + tip], [at + size, y + tip], [at, y - tip]])}Z`, fill: side(contribution) };
    const kind = `note-mark${number === view.note ? " picked" : ""}`;
    const mark = draw(svg, "path", { ...shape, class: kind, "data-note": number });
    draw(mark, "title", {}, `${note.category || "Note"}, hour ${note.hour}: ${signed(contribution)}`);
    mark.addEventListener("click", (event) => {
      event.stopPropagation();
      goToNote(number);
    });
  }
}

const attentionBytes = data.attention && bytes(data.attention.weights);
let attentionImage = null;

// A pixel for each hour and key, since a long stay has too many cells to draw one by one.
function paintAttention(keys) {
  const image = Object.assign(document.createElement("canvas"), { width: lastHour, height: keys });
  const pixels = new ImageData(lastHour, keys), places = data.hours.length;
  const darkest = (place) => largest(Array.from({ length: keys }, (_, key) => attentionBytes[key * places + place]), 1);
  data.hours.forEach((hour, place) => {
    const most = darkest(place), from = data.calibrated[0] || !place ? hour - 1 : data.hours[place - 1];
    for (let key = 0; key < keys; key++) {
      const shade = 255 * (attentionBytes[key * places + place] / most) ** 2;
      for (let at = from; at < hour; at++) pixels.data.set([0, 122, 89, shade], 4 * (key * lastHour + at));
    }
  });
  image.getContext("2d").putImageData(pixels, 0, 0);
  return image.toDataURL();
}

function drawAttention(view) {
  const { note: owners, quotes } = data.attention, keys = owners.length;
  const height = Math.min(260, Math.max(48, 16 * keys));
  const [svg, width] = canvas(byId("attention"), height + 40);
  const x = scale(0, lastHour, LEFT, width - RIGHT), y = scale(0, keys, 0, height);
  const frame = { x: LEFT, width: width - RIGHT - LEFT };
  attentionImage ??= paintAttention(keys);
  draw(svg, "rect", { ...frame, height, fill: "#f7f8f9" });
  draw(svg, "image", { ...frame, height, href: attentionImage, preserveAspectRatio: "none", style: "image-rendering:pixelated" });
  let free = 0;
  owners.forEach((note, key) => {
    if (y(key + 0.5) < free || owners[key - 1] === note) return;
    label(svg, LEFT - 6, y(key + 0.5) + 4, data.notes[note].hour, "end");
    free = y(key + 0.5) + 15.5;
  });
  label(svg, -height / 2, 9, height < 90 ? "Note" : "Note of hour", "middle", { transform: "rotate(-90)" });
  hourAxis(svg, x, height + 16, width);
  if (owners.includes(view.note)) {
    const first = y(owners.indexOf(view.note)), end = y(owners.lastIndexOf(view.note) + 1);
    draw(svg, "rect", { ...frame, y: first, height: end - first, fill: "none", class: "picked" });
  }
  line(svg, x(view.hour), 0, x(view.hour), height, "cursor");
  onHourClick(svg, LEFT, width - RIGHT, (hour, down) => {
    chooseHour(Math.ceil(hour));
    const note = owners[Math.floor((down / height) * keys)];
    if (note !== undefined) chooseNote(note);
  });

  const weights = owners.map((_, key) => (attentionBytes[key * data.hours.length + view.place] / 255) ** 2);
  const key = weights.indexOf(largest(weights)), note = data.notes[owners[key]];
  byId("attended").textContent = weights[key]
    ? `At hour ${view.hour} it looked most (${percent(weights[key])}) at ${quotes ? `“${quotes[key]}” in ` : ""}` +
      `the ${note.category} note of hour ${note.hour}.`
    : `At hour ${view.hour} there was no note to look at.`;
}

function drawHead(heads, weights, index) {
  const words = heads.words, size = words.length, cell = size > 14 ? 18 : 24;
  const margin = 30 + 6.5 * largest(words.map((word) => Math.min(word.length, 18)));
  const side = size * cell, [svg] = canvas(byId("head-plot"), side + margin, side + margin + 8);
  words.forEach((word, query) => {
    const middle = (query + 0.5) * cell + 4;
    label(svg, margin - 6, middle, word.slice(0, 18), "end");
    label(svg, -side - 6, margin + middle, word.slice(0, 18), "end", { transform: "rotate(-90)" });
    words.forEach((other, key) => {
      const weight = weights[(index * size + query) * size + key] / 255;
      const place = { x: margin + query * cell, y: key * cell, width: cell - 1, height: cell - 1 };
      const square = draw(svg, "rect", { ...place, fill: ATTENDS, "fill-opacity": 0.03 + 0.97 * weight });
      draw(square, "title", {}, `${word} to ${other}: ${Math.round(100 * weight)}%`);
    });
  });
  label(svg, margin + side / 2, side + margin - 3, "Query");
  label(svg, -side / 2, 10, "Key", "middle", { transform: "rotate(-90)" });
}

function drawCourse(holder, variable, view, longest) {
  const left = 34, top = 6, bottom = 50, [svg, width] = canvas(holder, 92);
  const x = scale(0, lastHour, left, width - 6);
  const levels = [...new Set(variable.values.filter((value) => typeof value === "string"))];
  const values = variable.values.map((value) => (levels.length ? levels.indexOf(value) : value));
  const typical = levels.length || typeof variable.typical !== "number" ? [] : [variable.typical];
  const low = smallest([...values, ...typical]), high = largest([...values, ...typical]);
  const y = high > low ? scale(low, high, bottom, top) : () => (top + bottom) / 2;
  if (!levels.length) for (const end of new Set([low, high])) label(svg, left - 5, y(end) + 4, shown(end), "end");
  for (const value of typical) line(svg, left, y(value), width - 6, y(value), "curve without thin");
  const points = values.map((value, index) => [x(variable.hours[index]), y(value)]);
  if (!levels.length) draw(svg, "path", { d: path(points), class: "curve thin" });
  if (points.length <= 30 || levels.length) points.forEach(([cx, cy], index) =>
    draw(draw(svg, "circle", { cx, cy, r: 2.2, fill: INK }), "title", {}, shown(variable.values[index])));
  data.measuredHours.forEach((hour, index) => {
    const from = x(data.measuredHours[index - 1] ?? hour - 1), contribution = variable.byHour[index];
    const shade = { fill: side(contribution), "fill-opacity": Math.abs(contribution) / longest };
    draw(svg, "rect", { x: from, y: bottom + 6, width: x(hour) - from, height: 6, ...shade, "shape-rendering": "crispEdges" });
  });
  for (const hour of hourTicks(width - left)) label(svg, x(hour), bottom + 25, hour);
  label(svg, (left + width) / 2, bottom + 39, "Hour");
  line(svg, x(view.hour), top - 3, x(view.hour), bottom + 12, "cursor");
  onHourClick(svg, left, width - 6, chooseHour);
}

function drawDensities(holder, variable, soFar) {
  const classes = variable.classes ?? [], latest = soFar.at(-1);
  if (typeof variable.values[0] === "string") {
    const shares = classes.map((one) => (Object.hasOwn(one.levels, latest) ? percent(one.levels[latest]) : "too few to say"));
    holder.textContent = shares.length && latest ? `Had “${latest}”: without the outcome, ${shares[0]}; with it, ${shares[1]}.` : "";
    return;
  }
  const edges = classes.flatMap((one) => one.edges);
  if (!edges.length) {
    holder.textContent = "Too few training patients had it.";
    return;
  }
  const top = 6, bottom = 62, [svg, width] = canvas(holder, 92);
  const mean = soFar.length ? [soFar.reduce((a, b) => a + b) / soFar.length] : [];
  const low = smallest([...edges, ...mean]), high = largest([...edges, ...mean]);
  const x = scale(low, high, 6, width - 10);
  const heights = classes.map(({ edges, counts }) => {
    const total = counts.reduce((a, b) => a + b, 0);
    return counts.map((count, bin) => count / total / (edges[bin + 1] - edges[bin]));
  });
  const y = scale(0, largest(heights.flat()), bottom, top);
  line(svg, 6, bottom, width - 10, bottom, "grid");
  classes.forEach(({ edges }, kind) => {
    if (!edges.length) return;
    const steps = heights[kind].flatMap((height, bin) => [[x(edges[bin]), y(height)], [x(edges[bin + 1]), y(height)]]);
    const outline = [[x(edges[0]), bottom], ...steps, [x(edges.at(-1)), bottom]];
    draw(svg, "path", { d: path(outline), class: `density ${kind ? "positive" : "negative"}` });
  });
  for (const value of mean) line(svg, x(value), top - 3, x(value), bottom, "curve");
  for (const tick of ticks(low, high, roundStep((high - low) / (width / 40)))) label(svg, x(tick), bottom + 13, tick);
  label(svg, width / 2, bottom + 27, variable.unit ? `Mean, ${variable.unit}` : "Mean");
}
