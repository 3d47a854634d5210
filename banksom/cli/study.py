"""`banksom study`."""

from typing import Annotated

import typer

TITLES = {
    5: "Scenario A, the methods compared",
    6: "Scenario B, Ward on four kinds of SOM",
    7: "Scenario B, the methods on a batch SOM and on the rows",
}
NOTES = {
    5: "The data is the thesis's own sample. CLARA draws at random, so only its line may differ.",
    6: (
        "Scenario B's means are a stand-in: the thesis's own are missing from our copy of it.\n"
        "They were fitted to published figures, so nearness to those is no evidence of a match."
    ),
    7: "Scenario B's means are a stand-in. The thesis could not compute Dunn's index at this size.",
}


def study(
    table: Annotated[
        list[int] | None, typer.Option(min=5, max=7, help="Only this table; may be repeated")
    ] = None,
    rows: Annotated[
        int, typer.Option(min=900, max=15_000, help="Of Scenario B. All 15,000 need 2 GB")
    ] = 15_000,
    seed: Annotated[
        int, typer.Option(min=0, max=2**32 - 1, help="For Scenario B and the random starts")
    ] = 0,
) -> None:
    """Repeat the thesis's simulation study, beside its published tables."""
    from banksom.study import scenarios, tables

    compute = {5: tables.table_5, 6: tables.table_6, 7: tables.table_7}
    typer.echo("C. Enslin (Stellenbosch University, 2018), chapter 4: ours (published).")
    for number in sorted(set(table or TITLES)):
        scenario = scenarios.scenario_a() if number == 5 else scenarios.scenario_b(seed, rows)
        size = f"{len(scenario.rows):,} rows, {scenario.k} clusters"
        typer.echo(f"\nTable {number}: {TITLES[number]} ({size})")
        typer.echo(
            tables.side_by_side(compute[number](scenario, seed), scenarios.published(number))
        )
        typer.echo(NOTES[number])
