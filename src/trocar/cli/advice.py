"""The command line's advice: for each code of a message, the command or flag that helps."""

import re
import shlex
import sys

from trocar.errors import Message

ADVICE = {
    "added_at_other_fps": "`trocar remove` it to add it at {fps}",
    "ambiguous_case": "say which with --case",
    "ambiguous_clock": "say which with --unit m:ss or --unit h:mm",
    "ambiguous_unit": (
        "say which they are with --unit min, --unit h:mm or --unit s, or with --unit m:ss if "
        "1.30 means 1:30"
    ),
    "backup_rate_differs": "`trocar resample` can bring that back",
    "cannot_listen": "--port chooses another port",
    "case_or_each_folder": "give --case or --each-folder",
    "clock_misread": "if so, use --unit m:ss",
    "encoder_changed": "`trocar train` learns on the new encoder",
    "encoder_damaged": "run `trocar check`",
    "encoder_differs": "--switch changes it, and keeps the labels",
    "encoder_lost": "`trocar restore` a backup to mend it",
    "encoder_unavailable": "then run `trocar init --weights FILE`",
    "encoder_unusable": "to restore all but its encoder, run `trocar init` first",
    "file_of_other_case": "import it without --case",
    "files_left": "`trocar check` erases the rest",
    "folder_not_offered": "name it to `trocar serve`",
    "frames_need_fps": "give their rate, as in --fps 25",
    "has_own_tracks": "leave out --track",
    "holds_real_cases": "name a new folder with --library",
    "key_without_certificate": "give --certificate too",
    "labels_kept": "--annotator NAME stores it beside them",
    "labels_replaced": "`trocar labels restore {case} --revision {revision}` brings them back",
    "lengths_differ": "give them with --fps and --predicted-fps",
    "looks_like_parts": "`trocar add --case NAME PART...` or `--each-folder` joins them",
    "model_damaged": "then `trocar models remove {model}`",
    "model_rate_differs": "train again, or `trocar resample`",
    "needs_case_column": "--case-column HEADING says which column names the cases",
    "needs_columns": "say which column is which, as in --columns start,end,-,label",
    "needs_fps": "give the rate with --fps",
    "needs_full_training": "train once without --quick",
    "needs_labels": "add some with `trocar labels import`",
    "needs_own_track": "import this one with a --track of its own",
    "needs_track": "give them a --track",
    "needs_unit": "add --unit frames, or --unit s if these are seconds",
    "never_judged": "`trocar train` judges every case for what it can learn",
    "no_case_fits": "add its recording, or name one with --case",
    "no_case_matches": "`trocar cases` and `trocar fields list` show them",
    "no_cases": "`trocar add` some",
    "no_frame_folder": "`trocar init --rate` sets how often videos are sampled",
    "no_library": "`trocar add` makes one",
    "no_library_for_model": "`trocar init --rate {rate_hz}` makes one at the model's rate",
    "no_phase_model": "`trocar labels import` some labels, then `trocar train phases`",
    "no_such_case": "`trocar cases` lists them",
    "no_such_labels": "`trocar labels list` shows all",
    "no_such_model": "`trocar models` lists them",
    "no_such_procedure": "`trocar procedures` lists them",
    "no_such_revision": "`trocar labels history` lists them",
    "no_such_track": "choose one with --track",
    "not_taught": "`trocar procedures` lists the unrecognised ones",
    "one_annotator": "`trocar labels list` shows who has",
    "other_procedures": "--field procedure=NAME chooses one",
    "other_unit": "use --unit if they are frames or ms",
    "own_model_kept": "`trocar models use {model}` switches to the backup's",
    "parts_joined": "`trocar split` undoes a join",
    "predictions_have_no_track": "drop --track and --annotator",
    "proxy_not_https": "give such an address to --proxy",
    "rate_differs": "`trocar resample --rate {rate_hz}` changes that",
    "rate_too_low": "run `trocar resample --rate {rate_hz}`",
    "recording_moved": "`trocar add` its new place",
    "results_damaged": "`trocar check` rebuilds them",
    "slow_encoding": "--quick keeps the encoder and skips this",
    "some_parts_only": "name them all, or `trocar split` that case first",
    "spare_model_damaged": "`trocar models remove` it",
    "stays_hidden": "`trocar outside show` shows it",
    "stills_skipped": "to add them as a case, give --fps",
    "tokens_damaged": "give --new-tokens",
    "too_many_sets": "choose with --case and --track, or write to a folder",
    "too_much_to_learn": "`--exclude` some, or `trocar resample` to a lower rate",
    "unencrypted": "give --certificate and --key, or --proxy with the address of an HTTPS proxy",
    "unit_assumed": "say so with --unit",
    "unknown_cases": "add those, or leave them out with --skip-unknown",
    "unknown_encoder": "a weights file goes after --weights",
    "weights_do_not_fit": "--encoder names their timm model",
    "which_procedure": "give --procedure",
    "withdrawn": "if that was a mistake, add it with --lift-withdrawal {alias}",
    "expired": "delete the recording, or add it with --lift-withdrawal {alias}",
    "withdrawn_but_held": "`trocar remove --withdrawn {case}` erases it",
    "withheld": "say so with `trocar outside not-endoscopic`",
    "would_show_hidden": "name another --track, or show each stretch with `trocar outside show`",
}


def advised(text: str) -> str:
    """A message with the advice for its code, if it has any."""
    if not (isinstance(text, Message) and text.code in ADVICE):
        return text
    values = {name: quoted(value) for name, value in text.values.items()}
    return f"{text.removesuffix('.')}; {ADVICE[text.code].format(**values)}"


def quoted(value: object) -> str:
    """A value as one word of a command, to be pasted into this system's shell."""
    word = str(value)
    if sys.platform != "win32":
        return shlex.quote(word)
    if re.fullmatch(r"[\w\\/:.-]+", word):
        return word
    # Command Prompt knows only double quotes. In them PowerShell would expand these.
    return "'" + word.replace("'", "''") + "'" if re.search('[$`"]', word) else f'"{word}"'
