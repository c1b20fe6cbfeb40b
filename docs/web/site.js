// What a lesson's page needs beside its frames: their heights, and the verdicts of its bets.

addEventListener("message", ({ source, data }) => {
  for (const frame of document.querySelectorAll("iframe.view"))
    if (frame.contentWindow === source) frame.style.height = `${Number(data.height) + 4}px`;
});

addEventListener("change", ({ target }) => {
  for (const card of document.querySelectorAll("[data-bet]"))
    if (card.dataset.bet === target.name) card.hidden = card.dataset.guess !== target.value;
});
