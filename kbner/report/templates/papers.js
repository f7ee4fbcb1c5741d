{% include "paper_jumps.js" %}

const papers = [...document.querySelectorAll("details.paper")];
for (const paper of papers) {
  paper.addEventListener("toggle", () => {
    const waiting = paper.querySelector("noscript");
    if (paper.open && waiting) waiting.outerHTML = waiting.textContent;
  });
}
if (papers.length === 1) papers[0].open = true;

const filter = document.getElementById("filter");
const buttons = [...document.querySelectorAll("#usages button")];
let chosen = null;

function show() {
  const words = filter.value.toLowerCase().split(/\s+/).filter(Boolean);
  const fits = (element) => words.every((word) => element.textContent.toLowerCase().includes(word));
  for (const paper of papers) {
    const usesTool = !chosen || paper.dataset.tools.split(" ").includes(chosen.dataset.tool);
    paper.hidden = !(usesTool && fits(paper.firstElementChild));
  }
  const shown = papers.filter((paper) => !paper.hidden);
  // Words that name no tool are a title or an id, and then the table lists those papers' tools.
  const used = new Set(buttons.some(fits) ? [] : shown.flatMap((paper) => paper.dataset.tools.split(" ")));
  for (const button of buttons) {
    button.closest("tr").hidden = button !== chosen && !fits(button) && !used.has(button.dataset.tool);
  }
  const count = shown.length;
  const using = chosen ? ` use ${chosen.textContent}` : "";
  document.getElementById("shown").textContent = words.length || chosen ? `${count} of ${papers.length} papers${using}` : "";
}

filter?.addEventListener("input", show);
document.getElementById("usages")?.addEventListener("click", (event) => {
  const button = event.target.closest("button");
  if (!button) return;
  chosen?.setAttribute("aria-pressed", "false");
  chosen = button === chosen ? null : button;
  chosen?.setAttribute("aria-pressed", "true");
  show();
});
