// Two cases, kept in the same phase: the first plays at its own pace, and the second keeps up.

import { api, keepRemembering, linkBackTo, linkTo } from "../parts/api.js";
import { button, checkbox, fill, h, icon, iconButton } from "../parts/dom.js";
import { clamp, clock, rounded } from "../parts/format.js";
import { bindKeys } from "../parts/keys.js";
import { legend, ribbon, swatch } from "../parts/library.js";
import { Player, playButton, playerKeys, speedMenu, timeReadout } from "../parts/player.js";
import { stretchesOf } from "../parts/stretches.js";

const WORTH_A_SEEK_S = 1.5;
const SLOWEST = 0.0625;
const FASTEST = 16;

const phasesOf = (case_) => stretchesOf(case_.phases.filter((span) => !span.is_open));

export async function showSideBySide(root, { params, signal }) {
  const ids = [params.get("first"), params.get("second")];
  const [inStep, ...cases] = await Promise.all([
    api("in-step", { query: { first: ids[0], second: ids[1] }, signal }),
    ...ids.map((id) => api(`cases/${id}`, { signal })),
  ]);
  const [leader, follower] = cases.map((case_, at) => {
    const player = new Player(signal);
    player.open(case_, Number(params.getAll("t")[at]) || 0);
    return player;
  });
  const sharePhases = inStep.shared.length > 0;
  let isInStep = sharePhases && !params.has("free");
  const placed = (order) => ({
    first: ids[order[0]],
    second: ids[order[1]],
    t: order.map((at) => rounded([leader, follower][at].time_s)),
    free: sharePhases && !isInStep,
  });
  keepRemembering("side", () => placed([0, 1]), signal);

  function follow() {
    if (!isInStep) return run(leader.isPlaying, leader.video.playbackRate);
    const { time_s, pace } = across(leader.time_s, inStep.first_s, inStep.second_s);
    const isMoving = leader.isPlaying && pace >= SLOWEST;
    const late_s = time_s - follower.time_s;
    const tolerance_s = isMoving ? WORTH_A_SEEK_S * leader.video.playbackRate : 0.01;
    if (Math.abs(late_s) > tolerance_s && !(leader.isPlaying && follower.video.seeking))
      follower.seek(time_s);
    run(isMoving, clamp(pace * leader.video.playbackRate, SLOWEST, FASTEST));
  }
  function run(isMoving, speed) {
    if (isMoving && follower.video.playbackRate !== speed) follower.setSpeed(speed);
    if (isMoving !== follower.isPlaying && !(isMoving && follower.video.ended)) follower.toggle();
  }
  leader.on("time", follow);
  leader.on("state", follow);
  const seekSecond = (time_s) =>
    isInStep
      ? leader.seek(across(time_s, inStep.second_s, inStep.first_s).time_s)
      : follower.seek(time_s);
  follower.element.onclick = () => leader.toggle();
  const toPhase = (direction) => leader.skip(phasesOf(cases[0]), direction);
  bindKeys(
    "Side by side",
    [
      ...playerKeys(leader),
      [
        ["ArrowUp", "ArrowDown"],
        "Previous, next phase",
        (key) => toPhase(key === "ArrowDown" ? 1 : -1),
      ],
    ],
    signal,
  );

  root.classList.add("side-view");
  fill(
    root,
    h(
      "header.case-head",
      h(
        "a.button.quiet.square",
        { href: linkBackTo("compare", { case: ids[0] }), "aria-label": "Compare" },
        icon("back"),
      ),
      h("h1.grow", "Side by side"),
      button("Swap", () => (location.hash = linkTo("side", placed([1, 0]))), { look: "quiet" }),
    ),
    h(
      "div.stage",
      half(cases[0], leader, (time_s) => leader.seek(time_s)),
      half(cases[1], follower, seekSecond),
    ),
    h(
      "div.transport",
      sharePhases
        ? checkbox("Keep in step by phase", isInStep, (isOn) => {
            isInStep = isOn;
            follow();
          })
        : h("span.muted", "These share no phase, so both play at their own pace."),
      h(
        "div.row",
        iconButton("previous", "Previous phase", () => toPhase(-1), { key: "↑" }),
        playButton(leader),
        iconButton("next", "Next phase", () => toPhase(1), { key: "↓" }),
      ),
      h("div.row", speedMenu(leader)),
    ),
    legend(),
  );
}

/** The matching time in the other case, and how fast that one runs there. */
function across(time_s, from_s, to_s) {
  const at = from_s.findLastIndex((knot_s) => knot_s <= time_s + 0.0005);
  if (at >= from_s.length - 1) return { time_s: to_s.at(-1), pace: 0 };
  const pace = (to_s[at + 1] - to_s[at]) / (from_s[at + 1] - from_s[at]);
  return { time_s: to_s[at] + Math.max(time_s - from_s[at], 0) * pace, pace };
}

function half(case_, player, seek) {
  const phase = h("span.row.grow");
  const pace = h("span.muted.time");
  const slider = h("input", {
    type: "range",
    step: "any",
    max: case_.duration_s,
    "aria-label": `Position in ${case_.case}`,
    oninput: () => seek(slider.valueAsNumber),
  });
  const phases = phasesOf(case_);
  let shown = null;
  player.on("time", () => {
    slider.value = player.time_s;
    const span = player.spanIn(phases);
    if (span === shown) return;
    shown = span;
    fill(
      phase,
      span && [
        swatch(span.label),
        h("span.clipped", span.label),
        h("span.muted.time", `takes ${clock(span.end_s - span.start_s)}`),
      ],
    );
  });
  player.on(
    "state",
    () =>
      (pace.textContent = player.isPlaying
        ? `${Number(player.video.playbackRate.toFixed(2))}×`
        : ""),
  );
  return h(
    "section.pane",
    h(
      "header.row",
      h("a.clipped", { href: linkTo(`case/${case_.id}`) }, case_.case),
      h("span.grow"),
      pace,
      timeReadout(player),
      h("span.muted.time", `/ ${clock(case_.duration_s)}`),
    ),
    player.element,
    h("div.ribbon-slider", ribbon(case_), slider),
    h("div.row.pane-controls", phase),
  );
}
