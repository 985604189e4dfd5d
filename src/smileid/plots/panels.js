// Draws a figure's panels, in JupyterLab and in the site. A panel is [flex, content, chartHeight].
function showPanels(row, panels, config) {
  if (!row.resizer) {
    // A chart's width also changes when a solution unfolds or a sidebar closes.
    row.resizer = new ResizeObserver(() => {
      for (const holder of row.children) if (holder.data && holder.offsetWidth) Plotly.Plots.resize(holder);
    });
    row.resizer.observe(row);
  }
  while (row.children.length > panels.length) row.lastChild.remove();
  while (row.children.length < panels.length) row.append(document.createElement("div"));
  const charts = [];
  panels.forEach(([flex, content, chartHeight], at) => {
    const holder = row.children[at];
    Object.assign(holder.style, { flex, minWidth: 0, height: chartHeight ? `${chartHeight}px` : "" });
    if (holder.content === content) return;
    holder.content = content;
    if (holder.data && !chartHeight) Plotly.purge(holder);
    if (!holder.data) holder.innerHTML = chartHeight ? "" : content;
    if (chartHeight) charts.push(holder);
  });
  // Charts measure their holders, so they are drawn once every panel has its place.
  for (const holder of charts) Plotly.react(holder, { ...JSON.parse(holder.content), config });
}

// Calls `choose` with the stops, across and down, that lie nearest to a pointer held on a draggable picture.
function followDrags(row, choose) {
  row.addEventListener("pointerdown", (press) => {
    const picture = press.target.closest("svg[data-stops]");
    if (!picture) return;
    // Each redraw replaces the picture, so the row holds the pointer.
    const stops = JSON.parse(picture.dataset.stops), toPixels = picture.getScreenCTM().inverse();
    const nearest = (places, to) => places.indexOf(places.toSorted((a, b) => Math.abs(a - to) - Math.abs(b - to))[0]);
    let chosen;
    row.onpointermove = ({ clientX, clientY }) => {
      const { x, y } = new DOMPoint(clientX, clientY).matrixTransform(toPixels);
      const now = [nearest(stops[0], x), nearest(stops[1], y)];
      if (`${now}` !== `${chosen}`) choose((chosen = now));
    };
    row.onlostpointercapture = () => (row.onpointermove = null);
    row.setPointerCapture(press.pointerId);
    row.onpointermove(press);
    press.preventDefault();
  });
}
