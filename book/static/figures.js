// Shows the state of each figure that its sliders choose. `Figure.page` in smileid.plots writes the states.
function startFigure(figure) {
  const { states, panels, pieces, names, config } = JSON.parse(figure.querySelector("script").textContent);
  const sliders = [...figure.querySelectorAll("input")];
  const unpack = ([flex, chartHeight, ...parts]) => [flex, parts.map((part) => pieces[part]).join(""), chartHeight];

  function show() {
    const state = states[sliders.reduce((at, slider, i) => at * names[i].length + slider.valueAsNumber, 0)];
    sliders.forEach((slider, i) => {
      slider.nextElementSibling.textContent = slider.ariaValueText = names[i][slider.valueAsNumber];
    });
    showPanels(figure.querySelector(".panels"), state.map((panel) => unpack(panels[panel])), config);
  }

  // A choice between a few named things shows them all beneath its slider.
  sliders.forEach((slider, i) => {
    if (names[i].length > 3 || !names[i].some(isNaN)) return;
    const choices = slider.parentElement.appendChild(document.createElement("small"));
    choices.ariaHidden = true;
    names[i].forEach((name, at) => {
      const choice = choices.appendChild(document.createElement("span"));
      choice.textContent = name;
      choice.onclick = () => ((slider.value = at), show());
    });
  });
  // The longest name sets the readout's width, so that a slider keeps its length while it moves.
  figure.style.setProperty("--readout", `${Math.max(3, ...names.flat().map((name) => name.length))}ch`);
  figure.addEventListener("input", show);
  followDrags(figure.querySelector(".panels"), (stops) => {
    stops.forEach((at, i) => (sliders[i].value = at));
    show();
  });
  show();
}

document.addEventListener("DOMContentLoaded", () => document.querySelectorAll(".smileid-figure").forEach(startFigure));
