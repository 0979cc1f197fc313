// Keep the launch form's estimate and rulebook in step with what is chosen.

{
  const WAIT_MS = 150;
  const CHOICES = ["agent", "suite", "scenarios", "attempts"];
  const form = document.getElementById("launch");
  let timer, request;

  async function update() {
    const choices = [...new FormData(form)].filter(([name]) => CHOICES.includes(name));
    const options = { redirect: "manual", signal: (request = new AbortController()).signal };
    const response = await fetch(`/runs/new?${new URLSearchParams(choices)}`, options);
    const page = new DOMParser().parseFromString(await response.text(), "text/html");
    const [estimate, rulebook] = ["estimate", "rulebook"].map((id) => document.getElementById(id));
    const freshRulebook = page.getElementById("rulebook");
    if (!freshRulebook) throw new Error("The form is no longer there.");
    estimate.replaceChildren(...page.getElementById("estimate").childNodes);
    // While it is the same rulebook, a tick that confirms it stays.
    if (freshRulebook.dataset.for !== rulebook.dataset.for) rulebook.replaceWith(freshRulebook);
  }

  function failed(error) {
    if (error.name === "AbortError") return;
    document.getElementById("estimate").textContent = "The size of this run could not be worked out just now.";
  }

  form.addEventListener("input", ({ target }) => {
    if (!CHOICES.includes(target.name) && !target.matches("[data-all]")) return;
    request?.abort();
    clearTimeout(timer);
    timer = setTimeout(() => update().catch(failed), WAIT_MS);
  });
}
