const audio = document.querySelector("audio");
let timer;
for (const word of document.querySelectorAll("[data-start]")) {
  word.addEventListener("click", async () => {
    clearTimeout(timer);
    audio.currentTime = Math.max(0, word.dataset.start - 0.05);
    await audio.play();
    timer = setTimeout(() => audio.pause(), 1000 * (word.dataset.end - word.dataset.start) + 100);
  });
}
