// Adds a turn to the conversation being edited, spoken by whoever did not speak last.

document.addEventListener("click", ({ target }) => {
  if (!target.matches("[data-add-turn]")) return;
  const turns = document.querySelector("#turns");
  const turn = document.querySelector("#blank-turn").content.firstElementChild.cloneNode(true);
  const last = turns.lastElementChild?.querySelector("select").value;
  turn.querySelector("select").value = last === "user" ? "assistant" : "user";
  turns.append(turn);
  turn.querySelector("textarea").focus();
});
