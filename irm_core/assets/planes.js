// Draws the scenes of irm_core/figures/planes.py, and plays through their checkpoints.
// Plotly cannot redraw six contour plots at a screen's rate, so these are canvases.
const LABEL_COLOURS = ["#D97A00", "#845CDE"];
const TRIANGLE = [[0, -1.3], [1.25, 0.9], [-1.25, 0.9]];
const GUIDE = "#858B98";
// Seconds between two checkpoints. The picture lingers where the gap changes.
const PACE = { least: 0.03, forWholeGap: 0.6, replayFactor: 4 };

// A stage outlives its place on the page, so that a redrawn page does not interrupt it.
const stages = new Map();

export default function ({ data, parentElement, setTriggerValue }) {
  const name = location.pathname;
  if (!stages.has(name)) stages.set(name, new Stage());
  const stage = stages.get(name);
  if (stage.root.parentNode !== parentElement) parentElement.append(stage.root);
  stage.tell = (step) => setTriggerValue("step", step);
  stage.take(data);
}

function add(parent, tag, className = "", textContent = "") {
  return parent.appendChild(Object.assign(document.createElement(tag), { className, textContent }));
}

const mix = (from, to, share) => from.map((value, i) => value + share * (to[i] - value));
const accuracyAt = ([agreeing, disagreeing], beta) => agreeing + beta * (disagreeing - agreeing);
const percent = (share) => `${Math.round(100 * share)}%`;

/** A network is piecewise linear in its logits, so those are what is interpolated. */
function logitsOf(frame) {
  return (frame.logits ??= frame.probes.match(/../g).map((byte) => {
    const chance = (parseInt(byte, 16) + 0.5) / 256;
    return Math.log(chance / (1 - chance));
  }));
}

/** A model at any step. Between two checkpoints its picture is a blend, and its figures wait. */
function momentOf({ frames }, step) {
  const frame = frames.findLast((each) => each.step <= step);
  if (!frame) return null;
  const next = frames.find((each) => each.step > step) ?? frame;
  const share = next === frame ? 0 : (step - frame.step) / (next.step - frame.step);
  const logits = mix(logitsOf(frame), logitsOf(next), share);
  return { frame, logits, ends: mix(frame.ends, next.ends, share) };
}

class Stage {
  step = 0;
  /** How many times slower than PACE it plays, or 0 at rest. */
  slowness = 0;
  /** The stops that the address has yet to show. null is the end. */
  stops = [];

  constructor() {
    this.root = Object.assign(document.createElement("div"), { className: "stage" });
    new ResizeObserver(() => this.data && this.draw()).observe(this.root);
  }

  /** The model that the player follows. */
  get lead() {
    return this.data.models.at(-1);
  }

  get newest() {
    return this.lead?.frames.at(-1)?.step ?? 0;
  }

  take(data) {
    const before = this.data;
    this.data = data;
    const shape = [data.environments.length, data.models.length, !data.player].join();
    if (shape !== this.shape) this.build();
    this.shape = shape;

    const [now, earlier] = [data.player, before?.player];
    const isNew = now?.runs !== earlier?.runs;
    if (isNew) this.stops = [];
    if (now && isNew && now.step === null && (earlier || this.lead.training)) {
      this.play(0, 1);
    } else if (!now || isNew || (now.step !== earlier.step && !this.isEcho(now.step))) {
      this.slowness = 0;
      this.step = now?.step ?? this.newest;
    } else if (!this.slowness && !before.models.at(-1).frames.length) {
      this.play(0, 1);
    }
    this.draw();
  }

  /** Whether the address only reports a stop made here, from which we may have moved on. */
  isEcho(step) {
    const place = this.stops.indexOf(step);
    this.stops = place < 0 ? [] : this.stops.slice(place + 1);
    return place >= 0;
  }

  build() {
    const { environments, models, player } = this.data;
    this.root.replaceChildren();
    this.root.style.setProperty("--columns", environments.length);
    if (player) this.buildPlayer();
    const body = add(this.root, "div", player ? "body with-curve" : "body");
    const grid = add(body, "div", "planes");
    this.headings = environments.map(() => add(grid, "div", "heading"));
    this.rows = (models.length ? models : [null]).map(() => {
      const caption = add(grid, "div", "model");
      const planes = environments.map(() => {
        const frame = add(grid, "div", "plane");
        const canvas = add(frame, "canvas");
        canvas.setAttribute("role", "img");
        return { canvas, accuracy: add(frame, "span", "accuracy") };
      });
      add(planes[0].canvas.parentNode, "span", "upward", "shortcut →");
      const [name, figures] = [add(caption, "strong"), add(caption, "span")];
      return { name, figures, key: add(caption, "span", "key", "before the penalty"), planes };
    });
    environments.forEach(() => add(grid, "div", "across", "invariant cue →"));
    this.curve = player && add(add(body, "div", "curve"), "canvas");
    this.curve?.setAttribute("role", "img");
  }

  buildPlayer() {
    const bar = add(this.root, "div", "player");
    this.button = add(bar, "button");
    const track = add(bar, "div", "track");
    this.scrubber = Object.assign(add(track, "input"), { type: "range", ariaLabel: "Step" });
    const phases = add(track, "div", "phases");
    this.phases = ["warm-up", "penalty on"].map((text) => add(phases, "span", "", text));
    this.counter = add(bar, "span", "counter");

    this.button.onclick = () => {
      if (this.slowness) return this.stopAt(this.nearest(this.step));
      this.play(this.step < this.newest ? this.step : 0, PACE.replayFactor);
    };
    this.scrubber.oninput = () => {
      this.slowness = 0;
      this.step = this.nearest(this.scrubber.valueAsNumber);
      this.draw();
    };
    this.scrubber.onchange = () => this.stopAt(this.step);
    // A key must reach the next checkpoint, or the scrubber would snap back.
    this.scrubber.onkeydown = (event) => {
      const move = { ArrowLeft: -1, ArrowDown: -1, ArrowRight: 1, ArrowUp: 1 }[event.key];
      if (!move) return;
      event.preventDefault();
      const steps = this.lead.frames.map((frame) => frame.step);
      this.stopAt(steps[steps.indexOf(this.nearest(this.step)) + move] ?? this.step);
    };
  }

  nearest(step) {
    const distance = (frame) => Math.abs(frame.step - step);
    return this.lead.frames.toSorted((a, b) => distance(a) - distance(b))[0]?.step ?? 0;
  }

  stopAt(step) {
    this.slowness = 0;
    this.step = step;
    this.draw();
    const stop = step < this.newest ? step : null;
    if (stop === (this.stops.length ? this.stops.at(-1) : this.data.player.step)) return;
    this.stops.push(stop);
    this.tell(step);
  }

  play(from, slowness) {
    Object.assign(this, { step: from, slowness });
    cancelAnimationFrame(this.request);
    let then = performance.now();
    const tick = () => {
      if (!this.slowness) return;
      const [now, before] = [performance.now(), this.step];
      this.advance((now - then) / 1000);
      then = now;
      if (this.step >= this.newest && !this.lead.training) return this.stopAt(this.newest);
      if (this.step !== before) this.draw();
      this.request = requestAnimationFrame(tick);
    };
    this.request = requestAnimationFrame(tick);
    this.draw();
  }

  advance(seconds) {
    if (this.slowness === 1 && matchMedia("(prefers-reduced-motion)").matches) seconds = Infinity;
    const { frames } = this.lead;
    for (const [i, next] of frames.entries()) {
      if (next.step <= this.step || seconds <= 0) continue;
      const last = frames[i - 1] ?? next;
      const whole = this.slowness * (PACE.least + PACE.forWholeGap * Math.abs(next.gap - last.gap));
      const stepsASecond = (next.step - last.step) / whole;
      const needed = (next.step - this.step) / stepsASecond;
      this.step = seconds < needed ? this.step + seconds * stepsASecond : next.step;
      seconds -= needed;
    }
  }

  draw() {
    if (!this.root.clientWidth) return;
    const { environments, models, player, reach } = this.data;
    const look = getComputedStyle(this.root);
    const theme = { ink: look.color, font: look.fontFamily };
    theme.ground = look.getPropertyValue("--st-background-color");
    const moments = models.map((model) => momentOf(model, this.step));
    const titles = environments.map(({ role, beta }) => `${role}, β\u00a0=\u00a0${beta}`);
    this.headings.forEach((heading, i) => write(heading, titles[i]));

    this.rows.forEach((row, place) => {
      const [model, moment] = [models[place], moments[place]];
      write(row.name, model?.name ?? "");
      row.name.style.borderColor = model?.colour;
      const isOver = !moment || moment.frame === model.frames.at(-1);
      write(row.figures, (isOver && model?.remark) || (moment?.frame.figures ?? ""));
      const regions = moment && { shades: shadesOf(moment.logits), edge: edgeOf(moment.logits) };
      if (moment && model === this.lead && this.step > (player?.penaltyStarts ?? Infinity)) {
        regions.oldEdge = edgeOf(momentOf(model, player.penaltyStarts).logits);
      }
      row.key.hidden = !regions?.oldEdge;
      row.planes.forEach(({ canvas, accuracy }, i) => {
        drawPlane(canvas, environments[i].points, reach, regions, theme);
        const right = moment && percent(accuracyAt(moment.frame.ends, environments[i].beta));
        write(accuracy, right ?? "");
        canvas.ariaLabel = right ? `${model.name}: ${right} right. ${titles[i]}` : titles[i];
      });
    });
    if (!player) return;
    drawCurves(this.curve, this.data, moments, theme);
    this.drawPlayer(moments.at(-1)?.frame.step ?? 0);
  }

  drawPlayer(shown) {
    const { steps, penaltyStarts } = this.data.player;
    write(this.button, this.slowness ? "Pause" : this.step < this.newest ? "Play" : "Replay");
    this.button.disabled = this.scrubber.disabled = !this.lead.frames.length;
    Object.assign(this.scrubber, { max: steps, value: this.step });
    this.phases[0].parentNode.style.visibility = penaltyStarts === null ? "hidden" : "";
    this.phases[0].style.width = `${(100 * penaltyStarts) / steps}%`;
    this.phases.forEach((phase, i) => phase.classList.toggle("now", i === +(shown > penaltyStarts)));
    write(this.counter, `Step ${shown} of ${steps}`);
    this.root.ariaBusy = this.data.models.some((model) => model.training);
  }
}

function write(element, text) {
  if (element.textContent !== text) element.textContent = text;
}

/** The canvas, cleared, at the screen's resolution and in the page's pixels. */
function penOf(canvas) {
  const { clientWidth: width, clientHeight: height } = canvas;
  Object.assign(canvas, { width: width * devicePixelRatio, height: height * devicePixelRatio });
  const pen = canvas.getContext("2d");
  pen.scale(devicePixelRatio, devicePixelRatio);
  return { pen, width, height };
}

function stroke(pen, segments, colour, width, dashes = []) {
  Object.assign(pen, { strokeStyle: colour, lineWidth: width, lineCap: "round" });
  pen.setLineDash(dashes);
  pen.beginPath();
  for (const [from, to] of segments) {
    pen.moveTo(...from);
    pen.lineTo(...to);
  }
  pen.stroke();
  pen.setLineDash([]);
}

/** Each answer's colour, stronger where the model is surer. */
function shadesOf(logits) {
  const [side, size] = [Math.sqrt(logits.length), 80];
  const image = new ImageData(size, size);
  const colours = LABEL_COLOURS.map((hex) => hex.match(/\w\w/g).map((part) => parseInt(part, 16)));
  for (let pixel = 0; pixel < size * size; pixel++) {
    const x = (((pixel % size) + 0.5) / size) * (side - 1);
    const y = (1 - (Math.floor(pixel / size) + 0.5) / size) * (side - 1);
    const corner = Math.floor(y) * side + Math.floor(x);
    const along = (i) => logits[i] + (x % 1) * (logits[i + 1] - logits[i]);
    const logit = along(corner) + (y % 1) * (along(corner + side) - along(corner));
    image.data.set(colours[+(logit > 0)], 4 * pixel);
    image.data[4 * pixel + 3] = 18 + 50 * Math.tanh(Math.abs(logit));
  }
  const canvas = new OffscreenCanvas(size, size);
  canvas.getContext("2d").putImageData(image, 0, 0);
  return canvas;
}

/** Where the answer changes, by marching squares: segments in the unit square, from the top left. */
function edgeOf(logits) {
  const [side, segments] = [Math.sqrt(logits.length), []];
  const at = ([x, y]) => logits[y * side + x];
  for (let y = 0; y < side - 1; y++) {
    for (let x = 0; x < side - 1; x++) {
      const corners = [[x, y], [x + 1, y], [x + 1, y + 1], [x, y + 1]];
      const crossings = corners.flatMap((from, i) => {
        const to = corners[(i + 1) % 4];
        if (at(from) > 0 === at(to) > 0) return [];
        const [across, up] = mix(from, to, at(from) / (at(from) - at(to)));
        return [[across / (side - 1), 1 - up / (side - 1)]];
      });
      while (crossings.length) segments.push(crossings.splice(0, 2));
    }
  }
  return segments;
}

function drawPlane(canvas, points, reach, regions, theme) {
  const { pen, width } = penOf(canvas);
  if (regions) pen.drawImage(regions.shades, 0, 0, width, width);
  const radius = Math.max(2, width / 58);
  Object.assign(pen, { strokeStyle: theme.ground, lineWidth: 1.2 });
  for (const [cue, shortcut, label] of points) {
    const [x, y] = [cue, -shortcut].map((value) => (width * (value / reach + 1)) / 2);
    pen.beginPath();
    if (label) pen.arc(x, y, radius, 0, 2 * Math.PI);
    else for (const [a, b] of TRIANGLE) pen.lineTo(x + a * radius, y + b * radius);
    pen.closePath();
    pen.fillStyle = LABEL_COLOURS[label];
    pen.stroke();
    pen.fill();
  }
  const scaled = (edge = []) => edge.map((ends) => ends.map(([x, y]) => [x * width, y * width]));
  stroke(pen, scaled(regions?.oldEdge), GUIDE, 1.5);
  stroke(pen, scaled(regions?.edge), theme.ink, 2.5);
}

function drawCurves(canvas, { environments, models, ceiling }, moments, theme) {
  const { pen, width, height } = penOf(canvas);
  const [left, right, top, bottom] = [44, width - 76, 34, height - 46];
  const at = (beta, share) => [left + beta * (right - left), bottom + share * (top - bottom)];
  const text = (words, [x, y], textAlign, fillStyle = theme.ink, weight = 400) => {
    const font = `${weight} 15px ${theme.font}`;
    Object.assign(pen, { textAlign, fillStyle, font, textBaseline: "middle" });
    pen.fillText(words, x, y, textAlign === "left" ? width - x : width);
  };
  text("Accuracy", [0, 10], "left", theme.ink, 600);
  text("Test β: how often the shortcut is wrong", [(left + right) / 2, height - 10], "center");
  for (const tick of [0, 0.25, 0.5, 0.75, 1]) {
    stroke(pen, [[at(0, tick), at(1, tick)]], `${GUIDE}40`, 1);
    text(percent(tick), [left - 8, at(0, tick)[1]], "right");
    text(tick, [at(tick, 0)[0], bottom + 15], "center");
  }
  const trained = environments.filter(({ role }) => role === "Training").map(({ beta }) => beta);
  stroke(pen, trained.map((beta) => [at(beta, 0), at(beta, 1)]), GUIDE, 1, [5, 5]);
  text("training β", [at(Math.max(...trained), 0)[0] + 6, bottom - 12], "left", GUIDE);
  stroke(pen, [0.5, ceiling].map((level) => [at(0, level), at(1, level)]), GUIDE, 1.5, [0.1, 4]);

  const lines = models.flatMap((model, i) => (moments[i] ? [{ ...model, ...moments[i] }] : []));
  const labels = [["ceiling", ceiling, GUIDE], ["chance", 0.5, GUIDE]];
  for (const { name, colour, ends } of lines) {
    stroke(pen, [[at(0, ends[0]), at(1, ends[1])]], colour, 4);
    labels.push([name, ends[1], colour, 700]);
  }
  let free = -Infinity;
  for (const [words, level, ...look] of labels.sort((a, b) => b[1] - a[1])) {
    const y = Math.max(at(1, level)[1], free);
    text(words, [right + 8, y], "left", ...look);
    free = y + 16;
  }
  const courses = lines.map(({ name, frame }) => `${name}: ${frame.ends.map(percent).join(" to ")}.`);
  canvas.ariaLabel = ["Accuracy against test β, from 0 to 1.", ...courses].join(" ");
}
