// "Select all" for each group of the template picker.

for (const group of document.querySelectorAll(".picker fieldset")) {
  const all = group.querySelector("[data-all]");
  const boxes = [...group.querySelectorAll("[name=scenarios]")];
  const reflect = () => {
    all.checked = boxes.every((box) => box.checked);
    all.indeterminate = !all.checked && boxes.some((box) => box.checked);
  };
  group.addEventListener("input", ({ target }) => {
    if (target === all) for (const box of boxes) box.checked = all.checked;
    reflect();
  });
  addEventListener("pageshow", reflect);
  all.closest("label").hidden = false;
}
