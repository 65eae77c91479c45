const stops = JSON.parse(document.getElementById("stops").textContent);
const slider = document.getElementById("ratio");
function show() {
  const stop = stops[slider.value];
  for (const cell of document.querySelectorAll("[data-figure]")) cell.textContent = stop[cell.dataset.figure];
  for (const bar of document.querySelectorAll("[data-bar]")) bar.style.width = stop[bar.dataset.bar];
  slider.setAttribute("aria-valuetext", `${stop.miss_cost} to ${stop.alarm_cost}`);
}
slider.addEventListener("input", show);
show();
