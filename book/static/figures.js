// Shows the state of each figure that its sliders choose. `Figure.page` in smileid.plots writes the states.
function startFigure(figure) {
  const { states, panels, pieces, names, config } = JSON.parse(figure.querySelector("script").textContent);
  const row = figure.querySelector(".panels");
  const sliders = [...figure.querySelectorAll("input")];

  function fill(holder, panel) {
    const [flex, chartHeight, ...parts] = panels[panel];
    const content = parts.map((part) => pieces[part]).join("");
    if (holder.data && !chartHeight) Plotly.purge(holder);
    if (!holder.data) holder.replaceChildren();
    holder.panel = panel;
    holder.style.flex = flex;
    holder.style.height = chartHeight ? `${chartHeight}px` : "";
    if (chartHeight) return () => Plotly.react(holder, { ...JSON.parse(content), config });
    holder.innerHTML = content;
  }

  function show() {
    const state = states[sliders.reduce((at, slider, i) => at * names[i].length + slider.valueAsNumber, 0)];
    sliders.forEach((slider, i) => {
      slider.nextElementSibling.textContent = slider.ariaValueText = names[i][slider.valueAsNumber];
    });
    while (row.children.length > state.length) row.lastChild.remove();
    while (row.children.length < state.length) row.append(document.createElement("div"));
    // Charts measure their holders, so they are drawn once every panel has its place.
    state
      .map((panel, i) => row.children[i].panel !== panel && fill(row.children[i], panel))
      .forEach((drawChart) => drawChart && drawChart());
  }

  // The longest name sets the readout's width, so that a slider keeps its length while it moves.
  figure.style.setProperty("--readout", `${Math.max(3, ...names.flat().map((name) => name.length))}ch`);
  figure.addEventListener("input", show);
  show();
  // A chart's width also changes when a solution unfolds or the sidebar closes.
  new ResizeObserver(() => {
    for (const holder of row.children) if (holder.data && holder.offsetWidth) Plotly.Plots.resize(holder);
  }).observe(row);
}

document.addEventListener("DOMContentLoaded", () => document.querySelectorAll(".smileid-figure").forEach(startFigure));
