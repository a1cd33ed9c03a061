// Follows the log. A page with nothing to lose reloads itself; any other offers to.
const notice = document.getElementById("moved");
let typed = false;
document.addEventListener("input", () => (typed = true));
setInterval(async () => {
  const response = await fetch("/api/head").catch(() => null);
  if (!response?.ok || (await response.json()).hash === notice.dataset.head) return;
  const idle = !typed && document.activeElement === document.body;
  if (idle && document.querySelector("[data-follow]")) location.reload();
  else notice.hidden = false;
}, 2000);
