"""Provisional segments against known ones: half of a bank's clients lose their early rows."""

from datetime import UTC, datetime

import pandas as pd

from banksom.catalogue import feature_name
from banksom.io.database import connect
from banksom.ledger import ingest
from banksom.modelling.fitting import clean, train_model
from banksom.modelling.samples import Fit
from banksom.settings.features import Features
from banksom.settings.source import Source
from banksom.suites.batches import ledger_month
from banksom.tracking.provisional import place_joiners
from banksom.workspace import Workspace
from banksom.workspace.run import Run
from tests.support import compute_features


class Hidden:
    """Each hidden client joins once for every one of `lengths`, under the id `ID/MONTHS`."""

    def __init__(self, settings, month, lengths, folder):
        self.settings = settings.model_copy(update={"features": Features(horizons=(12,))})
        self.month, self.lengths = month, lengths
        whole = self._run(self.settings, folder / "whole")
        self.known = _year(compute_features(whole)[1]).sort_index().iloc[::2]

        ledger, rows = ingest(self.settings, whole.workspace), folder / "rows"
        rows.mkdir()
        for each in ledger.months:
            with connect(settings.resources) as db:
                table = ledger_month(db, ledger, each).df().dropna(axis=1, how="all")
            is_hidden = table["client_id"].isin(self.known.index)
            hidden = table[is_hidden].drop(columns="transaction_id", errors="ignore")
            joined = (m for m in lengths if each > month - m)
            copies = (hidden.assign(client_id=hidden["client_id"] + f"/{m}") for m in joined)
            table = pd.concat([table[~is_hidden][hidden.columns], *copies])
            table.to_parquet(rows / f"{each}.parquet", index=False)
        source = Source.model_validate({"files": [rows]})
        with_joiners = self.settings.model_copy(update={"source": source})
        self.features = compute_features(self._run(with_joiners, folder / "hidden"))[1]

    def _run(self, settings, root):
        run = Run(settings, Workspace(root), self.month, False, datetime.now(UTC))
        run.workspace.create()
        run.work.mkdir(parents=True)
        return run

    def fit(self, recipe, k):
        """To the other half of the clients."""
        fit = Fit(12, 1, k, recipe)
        training = clean(self.settings, self.features.catalogue, fit, _year(self.features))
        return train_model(self.settings, self.month, fit, training)

    def judge(self, model):
        """By months: the share that is right, and the share that the run says to expect.

        A client who gets no provisional segment counts as wrong.
        """
        file = self.features.short_windows.with_name("joiners.parquet")
        stated = {each.months: each.agreement for each in place_joiners(model, self.features, file)}
        found = pd.read_parquet(file).set_index("client_id")["provisional_segment"]
        truth = model.predict(self.known)
        return {
            months: (
                (found.reindex(self.known.index + f"/{months}") == truth).mean(),
                stated[months],
            )
            for months in self.lengths
        }


def _year(features):
    year = pd.read_parquet(features.files[12]).set_index("client_id")
    return year.rename(columns=feature_name).astype("float32")
