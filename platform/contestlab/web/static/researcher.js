// Everything works without this file. It only makes pages smoother.

// Say so while a slow page is on its way.
const working = document.getElementById("working");
const announce = (cause) => cause?.matches("[data-slow]") && (working.hidden = false);
document.addEventListener("click", (event) => announce(event.target.closest("a")));
document.addEventListener("submit", (event) => announce(event.submitter));
addEventListener("pageshow", () => working && (working.hidden = true));

// Show only the settings that a condition's assistance type has.
for (const condition of document.querySelectorAll(".condition")) {
  const type = condition.querySelector("select");
  const update = () => condition.querySelectorAll("[data-for]").forEach((setting) => {
    setting.hidden = !setting.dataset.for.split(" ").includes(type.value);
  });
  type.addEventListener("change", update);
  update();
}

// Keep the overview current, unless someone is reading or using it.
if (document.getElementById("live")) setInterval(async () => {
  const live = document.getElementById("live");
  if (document.hidden || live.contains(document.activeElement) || !getSelection().isCollapsed) return;
  const reply = await fetch(live.dataset.source).catch(() => null);
  const fresh = reply?.ok && new DOMParser().parseFromString(await reply.text(), "text/html").getElementById("live");
  if (!fresh) return;
  if (fresh.dataset.simulated === live.dataset.simulated) live.replaceWith(fresh);
  else location.reload(); // The first real person has come, so the banner must change too.
}, 5000);
