// Zoom and values for the charts of chart.c. The page is whole without this.
"use strict";

const GRID = 1000000;
const WHOLE = { left: 0, right: GRID, top: 0, bottom: GRID };
const LEAST_ZOOM = 100; // in grid units, beyond which the rounding of the points would show
const LEAST_DRAG = 6; // pixels

function element(name, className, text = "") {
  return Object.assign(document.createElement(name), { className, textContent: text });
}

function svgElement(name, attributes, text = "") {
  const made = document.createElementNS("http://www.w3.org/2000/svg", name);
  for (const [key, value] of Object.entries(attributes)) made.setAttribute(key, value);
  made.textContent = text;
  return made;
}

function readAxis(description, logarithmic) {
  const [lowText, highText, unit] = description.split(" ");
  const [low, high] = [Number(lowText), Number(highText)];
  return {
    unit,
    value: (share) => (logarithmic ? low * (high / low) ** share : low + share * (high - low)),
    say(share, digits) {
      return `${Number(this.value(share).toPrecision(digits))} ${unit}`;
    },
  };
}

function readPoints(path) {
  const pairs = path.getAttribute("d").matchAll(/[MLH](-?\d+)[ V](-?\d+)/g);
  return Array.from(pairs, (pair) => ({ x: Number(pair[1]), y: Number(pair[2]) }));
}

// Round values between two others, each with its share of the way.
function ticks(low, high) {
  const rough = (high - low) / 6;
  const power = 10 ** Math.floor(Math.log10(rough));
  const step = power * [1, 2, 5, 10].find((lead) => lead * power >= rough);
  const found = [];
  for (let count = Math.ceil(low / step); count * step <= high; count++) {
    const value = count * step;
    found.push({ label: Number(value.toPrecision(10)), share: (value - low) / (high - low) });
  }
  return found;
}

class Chart {
  constructor(figure) {
    this.figure = figure;
    this.frame = figure.querySelector(".frame");
    this.plot = figure.querySelector(".plot");
    this.timed = figure.classList.contains("timed");
    this.x = readAxis(figure.dataset.x, figure.classList.contains("log"));
    this.y = readAxis(figure.dataset.y, false);
    this.axes = [".x", ".y"].map((name) => figure.querySelector(name));
    this.wholeAxes = this.axes.map((axis) => [...axis.children]);
    this.view = WHOLE;
    this.cursor = this.frame.appendChild(element("div", "cursor"));
    this.cursor.hidden = true;
  }

  get curves() {
    this.readCurves ??= Array.from(this.plot.querySelectorAll("path:not(.guide)"), (path) => ({
      name: path.dataset.name,
      color: path.getAttribute("stroke"),
      is: (kind) => path.classList.contains(kind),
      points: readPoints(path),
    }));
    return this.readCurves;
  }

  // The least and the greatest height of the curves between two times. Smaller is higher.
  heights(left, right) {
    const extent = (curves) => {
      const ys = curves.flatMap(({ points, is }) =>
        points
          .filter((point, i) => point.x <= right && (is("steps") ? points[i + 1] ?? point : point).x >= left)
          .map((point) => point.y),
      );
      return [ys.reduce((a, b) => Math.min(a, b), GRID), ys.reduce((a, b) => Math.max(a, b), 0)];
    };
    let [top, bottom] = extent(this.curves.filter((curve) => !curve.is("loose")));
    if (!this.figure.classList.contains("sequence")) bottom = GRID;
    if (top >= bottom) return WHOLE;
    const span = bottom - top;
    for (const curve of this.curves.filter((each) => each.is("loose"))) {
      const [highest] = extent([curve]);
      if (bottom - highest <= (curve.is("faint") ? 20 : 3) * span) top = Math.min(top, highest);
    }
    const margin = (bottom - top) / 20;
    return { top: top - margin, bottom: Math.min(GRID, bottom + margin) };
  }

  zoom(left, right) {
    const whole = right - left >= GRID;
    const { top, bottom } = whole ? WHOLE : this.heights(left, right);
    this.view = { left, right, top, bottom };
    this.figure.classList.toggle("zoomed", !whole);
    this.plot.setAttribute("viewBox", `${left} ${top} ${right - left} ${bottom - top}`);
    for (const shade of this.plot.querySelectorAll("rect")) {
      shade.setAttribute("y", top);
      shade.setAttribute("height", bottom - top);
    }
    const across = ticks(this.x.value(left / GRID), this.x.value(right / GRID)).flatMap((tick) => {
      const at = `${100 * tick.share}%`;
      return [
        svgElement("line", { x1: at, x2: at, y2: "100%" }),
        svgElement("text", { x: at, y: "100%", dy: 16 }, tick.label),
      ];
    });
    const up = ticks(this.y.value(1 - bottom / GRID), this.y.value(1 - top / GRID)).flatMap((tick) => {
      const at = `${100 - 100 * tick.share}%`;
      return [
        svgElement("line", { y1: at, y2: at, x2: "100%" }),
        svgElement("text", { x: -7, y: at, dy: 4 }, tick.label),
      ];
    });
    (whole ? this.wholeAxes : [across, up]).forEach((parts, i) => this.axes[i].replaceChildren(...parts));
  }

  placeOf(event) {
    const box = this.frame.getBoundingClientRect();
    const share = Math.min(1, Math.max(0, (event.clientX - box.left) / box.width));
    return this.view.left + share * (this.view.right - this.view.left);
  }

  mark(from, to) {
    const percent = (length) => `${(100 * length) / (this.view.right - this.view.left)}%`;
    this.cursor.style.left = percent(Math.min(from, to) - this.view.left);
    this.cursor.style.width = percent(Math.abs(to - from));
    this.cursor.hidden = false;
  }

  valuesAt(x) {
    const near = (this.view.right - this.view.left) / 60;
    const digits = this.figure.classList.contains("sequence") ? 5 : 4;
    const line = (sign, color, text) => {
      const key = element("div", "", text);
      key.prepend(element("i", "", sign));
      key.firstChild.style.color = color;
      return key;
    };
    const lines = [element("b", "", this.x.say(x / GRID, this.view.right - this.view.left < GRID ? 6 : 4))];
    for (const { name, color, points, is } of this.curves) {
      if (!name || is("dashes")) continue;
      const closer = (a, b) => (Math.abs(b.x - x) <= Math.abs(a.x - x) ? b : a);
      const held = is("steps") || !(this.timed || is("dots"));
      const point = held ? points.findLast((each) => each.x <= x) : points.reduce(closer);
      if (!point || ((is("dots") || is("spans")) && Math.abs(point.x - x) > near)) continue;
      lines.push(line("●", color, `${name}: ${this.y.say(1 - point.y / GRID, digits)}`));
    }
    for (const shade of this.plot.querySelectorAll("rect")) {
      const [start, width] = [shade.x.baseVal.value, shade.width.baseVal.value];
      if (x >= start && x < start + width)
        lines.push(line("■", shade.getAttribute("fill"), shade.dataset.name));
    }
    return lines;
  }
}

const values = document.body.appendChild(element("div", "values"));
values.hidden = true;

function showValues(lines, event) {
  values.replaceChildren(...lines);
  values.hidden = false;
  values.style.left = "0";
  const fits = event.clientX + 16 + values.offsetWidth < document.documentElement.clientWidth;
  values.style.left = `${Math.max(0, event.clientX + (fits ? 16 : -16 - values.offsetWidth))}px`;
  values.style.top = `${Math.min(event.clientY + 16, innerHeight - values.offsetHeight)}px`;
}

// Charts over the same time zoom together and share one cursor.
function link(charts) {
  const control = element("span", "zoom");
  const reset = element("button", "", "Show all");
  const zoom = (left, right) => {
    charts.forEach((chart) => chart.zoom(left, right));
    control.replaceChildren(right - left < GRID ? reset : "Drag to zoom");
  };
  if (charts[0].timed) {
    control.textContent = "Drag to zoom";
    charts[0].figure.querySelector("figcaption").append(control);
    reset.addEventListener("click", () => zoom(0, GRID));
  }

  for (const chart of charts) {
    let drag = null;
    const on = (name, listener) => chart.frame.addEventListener(name, listener);
    on("pointerdown", (event) => {
      if (!chart.timed || event.button !== 0) return;
      drag = { place: chart.placeOf(event), clientX: event.clientX };
      chart.frame.setPointerCapture(event.pointerId);
    });
    on("pointermove", (event) => {
      const place = chart.placeOf(event);
      charts.forEach((each) => each.mark(drag?.place ?? place, place));
      showValues(chart.valuesAt(place), event);
    });
    on("pointerup", (event) => {
      if (drag && Math.abs(event.clientX - drag.clientX) >= LEAST_DRAG) {
        const [left, right] = [drag.place, chart.placeOf(event)].sort((a, b) => a - b);
        zoom(left, Math.max(right, left + LEAST_ZOOM));
        charts.forEach((each) => (each.cursor.hidden = true));
      }
      drag = null;
    });
    on("pointerleave", () => {
      drag = null;
      values.hidden = true;
      charts.forEach((each) => (each.cursor.hidden = true));
    });
    if (chart.timed) on("dblclick", () => zoom(0, GRID));
  }
}

const groups = new Map();
for (const figure of document.querySelectorAll(".chart")) {
  const chart = new Chart(figure);
  const key = chart.timed ? figure.parentElement : figure;
  groups.set(key, [...(groups.get(key) ?? []), chart]);
}
groups.forEach(link);
document.body.classList.add("scripted");
