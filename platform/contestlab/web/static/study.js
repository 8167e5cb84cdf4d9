// Everything works without this file. It only makes pages smoother.
const form = document.getElementById("step");

// Try a claim without leaving the page. On any trouble, send the form the ordinary way.
let plain = false;
form?.addEventListener("submit", async (event) => {
  const button = event.submitter, help = document.getElementById("help");
  if (plain || !help?.contains(button)) return;
  event.preventDefault();
  if (help.ariaBusy) return;
  help.ariaBusy = "true";
  try {
    const body = new URLSearchParams(new FormData(form, button));
    const reply = await fetch(button.formAction, { method: "POST", body });
    const page = new DOMParser().parseFromString(await reply.text(), "text/html");
    if (!reply.ok || page.forms.step.elements.step.value !== form.elements.step.value) throw new Error();
    help.replaceWith(page.getElementById("help"));
    const result = document.getElementById("result");
    result?.focus({ preventScroll: true });
    result?.scrollIntoView({ block: "start" });
  } catch {
    help.ariaBusy = null;
    plain = true;
    form.requestSubmit(button);
  }
});

// Enter presses the button that belongs to the field, not the first one on the page.
document.addEventListener("keydown", (event) => {
  if (event.key !== "Enter" || !event.target.matches("input") || event.target.form !== form || !form) return;
  event.preventDefault();
  event.target.closest(".comparator, #help, form").querySelector("button")?.click();
});

// A half-made answer survives a reload, in this tab only.
if (form?.elements.step.value) {
  const here = `${location.pathname} ${form.elements.step.value}`;
  const fields = () => [...form.querySelectorAll("textarea, input:not([type=hidden])")];
  try {
    const kept = JSON.parse(sessionStorage.getItem("draft"));
    if (kept?.here !== here) sessionStorage.removeItem("draft");
    else fields().forEach((field, i) => Object.assign(field, kept.values[i]));
    form.addEventListener("input", () => {
      const values = fields().map((field) => (field.type === "radio" ? { checked: field.checked } : { value: field.value }));
      sessionStorage.setItem("draft", JSON.stringify({ here, values }));
    });
  } catch {
    // Storage is turned off.
  }
}

// Quality signals, where the study has them and the consent page has said so.
if (form?.elements.pastes) {
  for (const [name, event] of [["pastes", "paste"], ["departures", "blur"]]) {
    const field = form.elements[name];
    field.value ||= 0;
    addEventListener(event, () => field.value++);
  }
}
