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
