{% include "paper_jumps.js" %}

const element = (id) => document.getElementById(id);
const make = (tag, properties) => Object.assign(document.createElement(tag), properties);
let latest = 0;

function report(message, failed = false) {
  element("status").textContent = message;
  element("status").classList.toggle("failed", failed);
}

function show(paper, open) {
  const summary = make("summary");
  summary.append(make("b", { textContent: paper.title }));
  const files = make("p", { className: "files" });
  for (const [name, content] of Object.entries(paper.files)) {
    const href = URL.createObjectURL(new Blob([content], { type: "application/octet-stream" }));
    files.append(make("a", { href, download: name, textContent: name }));
  }
  const details = make("details", { className: "paper", open });
  details.append(summary, files);
  details.insertAdjacentHTML("beforeend", paper.html);
  element("results").append(details);
}

async function extract(files, methodsOnly) {
  const run = ++latest;
  for (const link of element("results").querySelectorAll(".files a")) URL.revokeObjectURL(link.href);
  element("results").replaceChildren();
  const failures = [];
  for (const file of files) {
    report(`Reading ${file.name}…`);
    const query = new URLSearchParams({ name: file.name, first: element("results").childElementCount });
    if (methodsOnly) query.set("sections", "methods");
    const reply = await fetch(`view?${query}`, { method: "POST", body: file })
      .then((response) => response.json())
      .catch(() => ({ detail: `${file.name} got no answer. Check that it is a file and that kbner serve is running.` }));
    if (run !== latest) return;
    if (reply.papers) reply.papers.forEach((paper) => show(paper, files.length === 1 && reply.papers.length === 1));
    else failures.push(reply.detail);
  }
  report(failures.join("\n"), failures.length > 0);
}

function extractText() {
  const text = element("text").value;
  if (text.trim()) extract([new File([text], "text.txt")], false);
  else report("Paste some text first, or choose a file.", true);
}

element("extract").addEventListener("click", extractText);
element("text").addEventListener("keydown", (event) => {
  if (event.key === "Enter" && (event.ctrlKey || event.metaKey)) extractText();
});
element("file").addEventListener("change", ({ target }) => {
  extract([...target.files], element("methods").checked);
  target.value = "";
});
for (const type of ["dragover", "dragleave", "drop"]) {
  document.addEventListener(type, (event) => {
    if (!event.dataTransfer.types.includes("Files")) return;
    event.preventDefault();
    document.body.classList.toggle("dropping", type === "dragover");
    if (type === "drop") extract([...event.dataTransfer.files], element("methods").checked);
  });
}
