// A name on the card scrolls its own text pane to the mention, and leaves the card where it is.
document.addEventListener("click", (event) => {
  const link = event.target.closest("a.to");
  const mark = link && document.getElementById(link.hash.slice(1));
  if (!mark) return;
  event.preventDefault();
  document.querySelector("mark.current")?.classList.remove("current");
  mark.classList.add("current");
  const pane = mark.closest(".text");
  pane.scrollTop += mark.getBoundingClientRect().top - pane.getBoundingClientRect().top - pane.clientHeight / 3;
  mark.scrollIntoView({ block: "nearest" });
});
