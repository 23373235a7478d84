// The browser's half of chart.py.

const GRID = "rgba(138,143,152,0.22)";

function loadPlotly(address) {
  window.schedlabPlotly ??= new Promise((resolve, reject) => {
    const script = Object.assign(document.createElement("script"), { src: address, onerror: reject });
    script.onload = () => resolve(window.Plotly);
    document.head.append(script);
  });
  return window.schedlabPlotly;
}

function themed(layout, ink, paper, font) {
  const axis = { gridcolor: GRID, zerolinecolor: GRID, linecolor: GRID, automargin: true };
  const template = {
    font: { color: ink, family: font },
    paper_bgcolor: paper,
    plot_bgcolor: paper,
    hoverlabel: { bgcolor: paper, font: { color: ink } },
    modebar: { bgcolor: paper, color: "#8a8f98", activecolor: ink },
    xaxis: axis,
    yaxis: axis,
  };
  return { uirevision: "kept", ...layout, template: { layout: template } };
}

// Saved images are dark on white, whatever the page's theme.
function saveButton(Plotly, format, name) {
  const icon = {
    svg: `<svg viewBox="0 0 26 16"><text x="0" y="12.5" font-size="12" font-family="sans-serif" fill="#8a8f98">${format.toUpperCase()}</text></svg>`,
  };
  const click = (plot) => {
    const layout = themed(structuredClone(plot.layout), "#222", "white", "sans-serif");
    const size = { width: 1000, height: layout.height, scale: format === "png" ? 2 : 1 };
    Plotly.downloadImage({ data: plot.data, layout }, { format, filename: name, ...size });
  };
  return { name: format, title: `Download ${format.toUpperCase()}`, icon, click };
}

function placeHandles(root, plot) {
  const { xaxis, yaxis } = plot._fullLayout;
  root.querySelectorAll(".schedlab-handle").forEach((old) => old.remove());
  for (const handle of root.component.data.handles) {
    const upright = handle.y === undefined;
    const x = xaxis.d2p(handle.x);
    // A knot at 0 has no place on a log axis, and waits at its foot.
    const y = upright ? 0 : yaxis.type === "log" && handle.y <= 0 ? yaxis._length : yaxis.d2p(handle.y);
    if (!(x >= -1 && x <= xaxis._length + 1 && y >= -1 && y <= yaxis._length + 1)) continue;
    const grip = document.createElement("button");
    grip.className = `schedlab-handle ${upright ? "boundary" : "knot"}`;
    grip.title = grip.ariaLabel = handle.label;
    if (upright) grip.style.height = `${yaxis._length}px`;
    const put = (dx, dy) => {
      grip.style.left = `${xaxis._offset + x + dx}px`;
      grip.style.top = `${yaxis._offset + y + (upright ? 0 : dy)}px`;
    };
    const send = (dx, dy) => {
      // A hand that drags one way should not nudge the other.
      const to = { x: Math.abs(dx) < 3 ? handle.x : xaxis.p2d(x + dx), y: handle.y ?? 0 };
      if (!upright && Math.abs(dy) >= 3) to.y = yaxis.p2d(y + dy);
      put(0, 0);
      root.component.setTriggerValue("drag", { id: handle.id, ...to });
    };
    grip.onpointerdown = (down) => {
      grip.setPointerCapture(down.pointerId);
      grip.onpointermove = (now) => put(now.clientX - down.clientX, now.clientY - down.clientY);
      grip.onpointerup = (up) => {
        grip.onpointermove = grip.onpointerup = null;
        send(up.clientX - down.clientX, up.clientY - down.clientY);
      };
    };
    grip.onkeydown = (press) => {
      const move = { ArrowLeft: [-10, 0], ArrowRight: [10, 0], ArrowUp: [0, -10], ArrowDown: [0, 10] }[press.key];
      if (!move) return;
      press.preventDefault();
      root.focused = handle.id;
      send(...move);
    };
    put(0, 0);
    root.append(grip);
    if (root.focused === handle.id && document.activeElement === document.body) grip.focus();
  }
}

function listen(Plotly, root, plot) {
  plot.on("plotly_afterplot", () => placeHandles(root, plot));
  plot.on("plotly_click", ({ points }) => {
    if (root.component.data.clicks) root.component.setTriggerValue("click", points.at(-1).x);
  });
  plot.on("plotly_relayout", (change) => {
    const moved = Object.keys(change).some((name) => name.startsWith("xaxis."));
    const { autorange, range } = plot._fullLayout.xaxis;
    if (moved && root.component.data.zooms) root.component.setStateValue("window", autorange ? null : [...range]);
  });
  root.observer = new ResizeObserver(() => {
    if (plot.offsetParent && Math.abs(plot.offsetWidth - plot._fullLayout.width) > 1) Plotly.Plots.resize(plot);
  });
  root.observer.observe(root);
}

async function draw(root, plot) {
  const Plotly = await loadPlotly(root.component.data.script);
  const { figure, name, handles } = root.component.data;
  const style = getComputedStyle(root);
  const look = ["--st-text-color", "--st-background-color", "--st-font"].map((v) => style.getPropertyValue(v));
  const wanted = [figure, look, JSON.stringify(handles)].join();
  if (root.drawn === wanted || !root.isConnected) return;
  root.drawn = wanted;
  const { data, layout } = JSON.parse(figure);
  // The same object each time: for any other, Plotly throws the plot away and starts again.
  root.config ??= {
    displaylogo: false,
    displayModeBar: true,
    doubleClick: "autosize",
    modeBarButtons: [["zoom2d", "pan2d", "autoScale2d"], ["png", "svg"].map((format) => saveButton(Plotly, format, name))],
  };
  await Plotly.react(plot, data, themed(layout, ...look), root.config);
  if (!root.observer) listen(Plotly, root, plot);
  placeHandles(root, plot);
}

export default function (component) {
  let root = component.parentElement.querySelector(".schedlab-chart");
  if (!root) {
    root = Object.assign(document.createElement("div"), { className: "schedlab-chart" });
    root.append(document.createElement("div"));
    component.parentElement.append(root);
  }
  root.component = component;
  root.ariaBusy = "true";
  draw(root, root.firstChild).finally(() => (root.ariaBusy = "false"));
  return () => {
    root.observer?.disconnect();
    window.schedlabPlotly?.then((Plotly) => Plotly.purge(root.firstChild));
  };
}
