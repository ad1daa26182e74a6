// Shows the results whose verdict is ticked, and whose pattern is the chosen one.
const pattern = document.getElementById("pattern");
const results = [...document.querySelectorAll("article")];

function filter() {
  const verdicts = [...document.querySelectorAll("header input:checked")].map((box) => box.value);
  for (const result of results) {
    result.hidden = !verdicts.includes(result.dataset.verdict) || !["", result.dataset.pattern].includes(pattern.value);
  }
  const shown = results.filter((result) => !result.hidden).length;
  document.getElementById("shown").textContent = `showing ${shown} of ${results.length}`;
}

document.addEventListener("change", filter);
window.addEventListener("pageshow", filter);
filter();
