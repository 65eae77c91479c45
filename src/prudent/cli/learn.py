"""prudent learn"""

from pathlib import Path
from typing import Annotated, Any, Literal

from typer import Option

import prudent
from prudent.cli import costs, options, outputs
from prudent.cli.text import say


def learn(
    data: options.Data,
    target: Annotated[str, Option(metavar="COLUMN", help="The column to predict.")],
    out: Annotated[Path, Option(metavar="DIR", help="Where the model and the report go.")] = Path(
        "prudent-out"
    ),
    budget: Annotated[float, Option(metavar="SECONDS", help="The most time to spend.")] = 60,
    costs_file: costs.File = None,
    reject_cost: costs.RejectCost = None,
    utilities: costs.Utilities = False,
    per: costs.Per = None,
    base_rate: costs.BaseRate = None,
    task: Annotated[
        Literal["classification", "regression"] | None, Option(help="Inferred if not given.")
    ] = None,
    ignore: Annotated[list[str] | None, Option(metavar="COLUMN", help="Don't use it. Repeatable.")] = None,
    keep: Annotated[
        list[str] | None,
        Option(metavar="COLUMN", help="Use it even if it looks like an ID or a leak. Repeatable."),
    ] = None,
    group: Annotated[
        str | None, Option(metavar="COLUMN", help="What ties rows together, such as a customer.")
    ] = None,
    time: Annotated[str | None, Option(metavar="COLUMN", help="What orders the rows in time.")] = None,
    weight: Annotated[str | None, Option(metavar="COLUMN", help="How much each row counts.")] = None,
    store_rows: Annotated[bool, Option(help="Try learners whose model holds training rows.")] = True,
    recipe: Annotated[
        Path | None, Option(metavar="MODEL", help="Fit what this model file fitted, with no budget.")
    ] = None,
    seed: Annotated[int, Option(metavar="N", min=0, help="The seed of all random choices.")] = 0,
    n_jobs: options.Threads = None,
    scheduler: Annotated[
        str | None, Option(metavar="ADDRESS", help="A Dask scheduler, whose workers do the search.")
    ] = None,
    sheet: options.Sheet = None,
    day_first: options.DayFirst = None,
    decimal: options.Decimal = None,
    encoding: options.Encoding = None,
    as_json: options.Json = False,
) -> None:
    """Learn to predict a column, and estimate the error.

    Writes DIR/model.prudent and DIR/report.html.
    """
    folder = out.expanduser()
    model_file, report_file = files = [folder / "model.prudent", folder / "report.html"]
    outputs.check_folder(folder, files)
    for file in files:
        outputs.refuse_overwriting(file, data, *filter(None, [costs_file]))

    from prudent.cli.display import print_json, print_summary, progress_display
    from prudent.present.summary import summarize

    with progress_display() as progress:
        model = prudent.learn(
            data,
            target,
            budget,
            costs.from_options(costs_file, utilities, per, base_rate, decimal),
            reject_cost,
            task=task,
            ignore=ignore or (),
            keep=keep or (),
            group=group,
            time=time,
            weight=weight,
            store_rows=store_rows,
            recipe=None if recipe is None else _recipe_in(recipe),
            random_state=seed,
            n_jobs=n_jobs,
            client=scheduler,
            sheet=sheet,
            day_first=day_first,
            decimal=decimal,
            encoding=encoding,
            progress=progress,
        )
    outputs.make_folder(folder)
    prudent.save(model, model_file)
    prudent.report(model, report_file)

    summary = summarize(model)
    if as_json:
        print_json(summary, model=str(model_file), report=str(report_file))
    else:
        print_summary(summary)
    say(f"Wrote {model_file} and {report_file}")


def _recipe_in(path: Path) -> Any:
    if (recipe := getattr(prudent.load(path), "recipe_", None)) is None:
        raise prudent.InputError(f"{path} has no recipe. Learn the model again to get one that has.")
    return recipe
