const form = document.getElementById("search");
const plain = (text) => text.normalize("NFKD").replace(/\p{M}/gu, "").toLowerCase();
// Labels and stock sentences are in every row, so they would find every row.
const SEARCHED = "summary b, .pill, dd:not(.stock)";
let entries;

function search() {
  entries ??= Array.from(document.querySelectorAll(".entry"), (element) => ({
    element,
    names: [element.dataset.name, element.dataset.name.split("-")[0]].map((name) => `#${name}`),
    text: plain(Array.from(element.querySelectorAll(SEARCHED), (part) => part.textContent).join(" ")),
    verdicts: ["", element.dataset.stage, element.querySelector(".pill").textContent],
  }));
  const words = plain(form.querySelector("input").value).split(/\s+/);
  const wanted = form.querySelector("select").value;
  let shown = 0;
  for (const { element, names, text, verdicts } of entries) {
    const has = (word) => (/^#\d+(-\w+)?$/.test(word) ? names.includes(word) : names.includes(`#${word}`) || text.includes(word));
    element.hidden = !(words.every(has) && verdicts.includes(wanted));
    shown += !element.hidden;
  }
  document.getElementById("shown").textContent =
    `Showing ${shown.toLocaleString("en")} of ${entries.length.toLocaleString("en")}.`;
}

if (form) {
  form.hidden = false;
  form.addEventListener("input", search);
  // After Back, the browser fills the fields in again and sends no input event.
  const isFilled = () => form.querySelector("input").value || form.querySelector("select").value;
  addEventListener("pageshow", () => setTimeout(() => isFilled() && search()));
}
