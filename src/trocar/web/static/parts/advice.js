// @ts-check
// The page's advice: for each code of a server's message, where on the page to mend its cause.

const LABEL = "Label a case with the number keys, or use Library › Import labels.";
const ASKS = "Import that file on its own, and the page asks about it.";
const CHECK = "An admin can mend this in Admin › Backup › Check the library.";
const FRAMES = "Add them again with These are folders of frames ticked.";
const RESTORE = "An admin can mend this by restoring a backup, in Admin › Backup.";
const SAY_THE_UNIT = "Write the times as h:mm:ss, and import the file again.";

/** @type {Record<string, string>} */
const ADVICE = {
  added_at_other_fps: "Remove it first, in the case's Details tab.",
  ambiguous_case: ASKS,
  ambiguous_clock: ASKS,
  ambiguous_unit: ASKS,
  clock_misread: ASKS,
  encoder_damaged: CHECK,
  encoder_lost: RESTORE,
  encoder_unavailable: "Connect this computer to the internet once, and start again.",
  encoder_unusable: "Add any recording first, then restore again.",
  files_left: CHECK,
  frames_need_fps: FRAMES,
  looks_like_parts:
    "To join them, add them again with These are the parts of one operation ticked.",
  model_damaged: RESTORE,
  model_rate_differs: "Train again, in Review › Train.",
  models_stay: "Train in Review, without Quick. Then remove them in Admin › Retention.",
  needs_case_column: "Head the column with the cases' names Case, and import the file again.",
  needs_columns: ASKS,
  needs_fps: ASKS,
  needs_full_training: "Train in full once, in Review › Train.",
  needs_labels: LABEL,
  needs_own_track: "Give one of the files a Track column, and import it again.",
  needs_track: ASKS,
  needs_unit: ASKS,
  never_judged: "Review › Train judges every case for what it can learn.",
  no_case_fits: ASKS,
  no_cases: "Add some in Library › Add recordings.",
  no_library: "Start one in Library › Add recordings.",
  no_phase_model: `${LABEL} Then use Review › Train.`,
  not_taught: "Review lists the cases of no known procedure.",
  other_unit: ASKS,
  own_model_kept: "Review › Train can switch to the backup's.",
  parts_joined: "The case's Details tab can split it again.",
  recording_moved: "Add it from its new place, in Library › Add recordings.",
  recordings_needed: "Add those recordings in Library › Add recordings, then restore again.",
  results_damaged: CHECK,
  slow_encoding: "Quick, in Review › Train, skips this.",
  some_parts_only: "Add all the parts, or first split that case in its Details tab.",
  stays_hidden: "The case's Privacy tab can show it.",
  stills_skipped: FRAMES,
  too_much_to_learn: "Choose one procedure in Review, and train that alone.",
  unit_assumed: SAY_THE_UNIT,
  unknown_cases: ASKS,
  withheld: "If it is not endoscopic, say so in the case's Privacy tab.",
  expired: "If it must be kept after all, an admin can let it back in, in Admin › Retention.",
  withdrawn: "If that was a mistake, an admin can lift it in Admin › Retention.",
};

/**
 * The sentences for those codes that have one.
 * @param {(string | null | undefined)[]} codes
 */
export function adviceFor(codes) {
  return [...new Set(codes.flatMap((code) => ADVICE[code ?? ""] ?? []))];
}
