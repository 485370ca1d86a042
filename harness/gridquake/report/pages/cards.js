// The copy button, and the address of each violation. These work even on a page that has no history to draw.
"use strict";

const byId = (id) => document.getElementById(id);

if (byId("copy")) {
  byId("copy").hidden = false;
  byId("copy").addEventListener("click", () => {
    getSelection().selectAllChildren(document.querySelector("#replay code"));
    // `navigator.clipboard` does not exist on a page that a CI server serves over plain HTTP.
    if (document.execCommand("copy")) byId("copy").textContent = "Copied";
  });
}

const violations = [...document.querySelectorAll(".violation")];
const addressedViolation = () => violations.find((it) => `#${it.id}` === location.hash);

function choose(violation) {
  for (const it of violations) it.open = it === violation;
  violation.dispatchEvent(new Event("chosen"));
}

for (const violation of violations) {
  violation.querySelector("summary").addEventListener("click", (event) => {
    // A second click goes back to the evidence, and does not hide it.
    event.preventDefault();
    history.replaceState(null, "", `#${violation.id}`);
    choose(violation);
  });
}

function followAddress() {
  const violation = addressedViolation();
  if (!violation) return;
  choose(violation);
  violation.scrollIntoView();
}
addEventListener("hashchange", followAddress);
followAddress();
