// Line numbers beside the YAML editor, and a way from each mistake to its line.

{
  const text = document.getElementById("yaml");
  const gutter = text.previousElementSibling;
  const links = [...document.querySelectorAll("[data-line]")];
  const atFault = new Set(links.map((link) => Number(link.dataset.line)));

  function number() {
    const numbers = text.value.split("\n").map((_, index) => {
      const className = atFault.has(index + 1) ? "mistake" : "";
      return Object.assign(document.createElement("span"), { className, textContent: `${index + 1}\n` });
    });
    gutter.replaceChildren(...numbers);
    gutter.hidden = false;
  }

  for (const link of links) {
    link.addEventListener("click", (event) => {
      event.preventDefault();
      const lines = text.value.split("\n").slice(0, Number(link.dataset.line));
      const end = lines.join("\n").length;
      text.setSelectionRange(end - lines.at(-1).length, end);
      text.focus();
    });
  }
  text.addEventListener("input", number);
  text.addEventListener("scroll", () => (gutter.scrollTop = text.scrollTop));
  number();
}
