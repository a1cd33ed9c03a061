// Follows the campaign. The page is changed in place, so focus, ticks and typed text all stay.
const main = document.getElementById("main");
const lost = document.getElementById("lost");
const NOTICES = {
  down: "The server does not answer, so this page may be out of date. It keeps trying.",
  401: "The server was restarted, so this page is out of date. Open the new link that it printed.",
  other: "The server cannot read the campaign, so this page may be out of date. It keeps trying.",
};

// Makes `old` look like `fresh`. Elements are paired by id, or else by tag in their order.
// Text is never kept: pairing it would move the elements beside it, and a move drops the focus.
function update(old, fresh) {
  if (old.isEqualNode(fresh)) return;
  for (const name of new Set([...old.getAttributeNames(), ...fresh.getAttributeNames()])) {
    const value = fresh.getAttribute(name);
    if (name === "open" || value === old.getAttribute(name)) continue;
    if (value === null) old.removeAttribute(name);
    else old.setAttribute(name, value);
  }
  const key = (node) => `${node.nodeName}#${node.id ?? ""}`;
  const spare = Map.groupBy(old.childNodes, key);
  const pairs = [...fresh.childNodes].map((node) => [node.tagName && spare.get(key(node))?.shift(), node]);
  for (const nodes of spare.values()) nodes.forEach((node) => node.remove());
  let next = old.firstChild;
  for (const [kept, node] of pairs) {
    if (kept) update(kept, node);
    if (kept && kept === next) next = next.nextSibling;
    else old.insertBefore(kept || node, next);
  }
}

async function text(address) {
  const response = await fetch(address);
  if (!response.ok) throw response;
  return response.text();
}

async function follow() {
  try {
    const stamp = await text("/stamp");
    if (main.dataset.stamp && stamp !== main.dataset.stamp) {
      const fresh = new DOMParser().parseFromString(await text(location.href), "text/html");
      update(main, fresh.getElementById("main"));
      document.title = fresh.title;
    }
    lost.hidden = true;
  } catch (failure) {
    const notice = NOTICES[failure.status ?? "down"] ?? NOTICES.other;
    if (lost.textContent !== notice) lost.textContent = notice;
    lost.hidden = false;
  }
  setTimeout(follow, 1000);
}

setTimeout(follow, 1000);
