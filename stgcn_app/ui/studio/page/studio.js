// Recording takes and training on them.
import { connect, recordTake, startCamera } from "./camera.js";
import { $, api, element } from "./shared.js";
import { acceptVideos } from "./video.js";

const sleep = (seconds) => new Promise((resolve) => setTimeout(resolve, 1000 * seconds));
let state = await api("state");

function render() {
  const { takes, training, models } = state;
  const rows = takes.map(([action, files]) => {
    const chips = files.map((take, index) => {
      const onclick = () => update("take", { action, take }, { method: "DELETE" });
      return element("button", { title: "Remove this take", onclick }, `${index + 1} ×`);
    });
    return element("li", {}, element("b", {}, action), ...chips);
  });
  $("actions").replaceChildren(...rows);
  $("train").disabled = training.running || takes.length < 2;
  $("progress").hidden = !training.running;
  $("progress").value = training.progress;
  $("training").textContent = training.message;
  $("download").hidden = $("model").options[1].disabled = !models.taught;
}

async function update(...request) {
  try {
    state = await api(...request);
  } catch (error) {
    $("teach-note").textContent = error.message;
  }
  render();
}

async function followTraining() {
  if (!state.training.running) return;
  while (state.training.running) {
    await sleep(0.5);
    await update("state");
  }
  if (state.models.taught) $("model").value = "taught";
  connect();
}

$("start").onclick = async () => ($("record").disabled = !(await startCamera(state.bones)));
$("model").onchange = connect;
$("train").onclick = () => update("train", {}, { method: "POST" }).then(followTraining);
$("recorder").onsubmit = async (event) => {
  event.preventDefault();
  const [action, seconds] = [$("action").value, Number($("seconds").value)];
  $("record").disabled = true;
  $("teach-note").textContent = "";
  for (const count of [3, 2, 1]) {
    $("countdown").textContent = count;
    await sleep(1);
  }
  Object.assign($("countdown"), { className: "recording", textContent: `● Recording ${action}` });
  $("teach-note").textContent = (await recordTake(action, seconds)) ?? "";
  Object.assign($("countdown"), { className: "", textContent: "" });
  await update("state");
  $("record").disabled = false;
};

$("folder").textContent = `Takes hold joints only, no pictures. They are kept in ${state.folder}.`;
if (state.models.taught) $("model").value = "taught";
acceptVideos(state.max_upload_mb);
render();
followTraining();
