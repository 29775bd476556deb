// @ts-check
// The page's advice: for each code of a server's message, where on the page to mend its cause.

const LABEL = "Label a case with the number keys, or use Library › Import labels.";
const NAME_THE_FILE = "A file goes to the case that it is named after, so rename it.";
const SAY_THE_UNIT = "Write the times as h:mm:ss, and import the file again.";

/** @type {Record<string, string>} */
const ADVICE = {
  added_at_other_fps: "Remove it first, in the case's Details tab.",
  ambiguous_case: NAME_THE_FILE,
  ambiguous_clock: SAY_THE_UNIT,
  ambiguous_unit: SAY_THE_UNIT,
  needs_fps: "Give the times in seconds, and import the file again.",
  needs_full_training: "Train in full once, in Review › Train.",
  needs_labels: LABEL,
  no_case_fits: NAME_THE_FILE,
  no_cases: "Add some in Library › Add recordings.",
  no_library: "Start one in Library › Add recordings.",
  no_phase_model: `${LABEL} Then use Review › Train.`,
  parts_joined: "The case's Details tab can split it again.",
  recording_moved: "Add it from its new place, in Library › Add recordings.",
  some_parts_only: "Add all the parts, or first split that case in its Details tab.",
  stays_hidden: "The case's Privacy tab can show it.",
  unit_assumed: SAY_THE_UNIT,
  unknown_cases: "Add those recordings first, or take their rows out of the file.",
  withheld: "If it is not endoscopic, say so in the case's Privacy tab.",
};

/**
 * The sentences for those codes that have one.
 * @param {(string | null | undefined)[]} codes
 */
export function adviceFor(codes) {
  return [...new Set(codes.flatMap((code) => ADVICE[code ?? ""] ?? []))];
}
