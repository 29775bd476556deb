"""What `evaluate` prints."""

from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

from trocar.cli.score_tables import print_confusion, print_operations, print_scores
from trocar.cli.terminal import as_text, print_table

if TYPE_CHECKING:
    from trocar.metrics import Spread
    from trocar.tasks.phases.evaluation import Evaluation
    from trocar.tasks.search.evaluation import Evaluation as SearchEvaluation

_MODES = {
    "moments": "moment, among moments",
    "clip_to_moments": "clip, among moments",
    "clips": "clip, among clips",
}
_HEADINGS = {
    "accuracy": "accuracy",
    "jaccard": "jaccard",
    "edit": "edit score",
    "map": "mAP",
    "map_over_classes": "over labels",
    "map_kumar": "eq. 16",
    "calibration_error": "calibration error",
}


def print_phases(evaluation: "Evaluation", *, online: bool, details: bool) -> None:
    _print_timelines(next(iter(evaluation.by_seed.values())))
    scores = evaluation.online if online else evaluation.offline
    print(f"\nThe {'online' if online else 'offline'} model. ", end="")
    print_scores(scores)
    if details:
        print_operations(scores)
        print_confusion(scores)
    print()
    summaries = {mode: evaluation.summary(mode) for mode in ("offline", "online")}
    _print_summary(summaries, seeds=list(evaluation.by_seed))


def print_search(evaluation: "SearchEvaluation") -> None:
    _print_rankings(evaluation.to_dict())
    if len(evaluation.by_seed) > 1:
        print()
        summaries = {name: evaluation.summary(mode) for mode, name in _MODES.items()}
        _print_summary(summaries, seeds=list(evaluation.by_seed))


def _print_timelines(evaluation: "Evaluation") -> None:
    from trocar.cli.ribbon import print_ribbons
    from trocar.metrics import phase_order

    labels = phase_order(one.truth for one in evaluation.predictions)
    for one in evaluation.predictions:
        print(as_text(one.case))
        print_ribbons(
            {"truth": one.truth, "offline": one.offline, "online": one.online},
            duration_s=one.duration_s,
            labels=labels,
            key=one is evaluation.predictions[-1],
        )


def _print_summary(summaries: Mapping[str, Mapping[str, "Spread"]], *, seeds: list[int]) -> None:
    shown = [name for name in _HEADINGS if name in next(iter(summaries.values()))]
    several, header = len(seeds) > 1, [_HEADINGS[name] for name in shown]
    rows = [
        [row, *(f"{of[k].mean:.2f}" + f" ({of[k].sd:.2f})" * several for k in shown)]
        for row, of in summaries.items()
    ]
    print_table(["", *header], rows, right=header)
    if several:
        print(f"Means, and standard deviations, over the seeds {', '.join(map(str, seeds))}.")


def _print_rankings(result: Mapping[str, Any]) -> None:
    models = {result["recipe"]: result["modes"], "stock": result["stock"]}
    figures = ["mAP", "SD", "over labels", "eq. 16", *(f"P@{k}" for k in result["precision_at"])]
    rows = [
        [model, _MODES[mode], *map(_percent, _figures(scores))]
        for model, modes in models.items()
        for mode, scores in modes.items()
    ]
    print_table(["Model", "Query", *figures], rows, right=figures)
    print()
    by_label = [
        [label, *(_percent(modes["moments"]["per_class_ap"][label]) for modes in models.values())]
        for label in result["per_class_ap"]
    ]
    print_table(["AP of moments", *models], by_label, right=models)
    print(f"\nIn percent. Splits: {len(result['splits'])}. Queries: {result['queries']}.")


def _figures(scores: Mapping[str, Any]) -> list[float | None]:
    names = ("map", "map_sd", "map_over_classes", "map_kumar")
    return [*(scores[name] for name in names), *scores["precision_at"].values()]


def _percent(value: float | None) -> str:
    return "" if value is None else f"{value:.1f}"
