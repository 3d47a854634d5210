"""Take a run from features to labels without Prefect."""

import pandas as pd

from banksom.modelling.fitting import clean_sample, store_fit, train_model
from banksom.modelling.labelling import write_labels
from banksom.modelling.planning import note_fixed_k, plan
from banksom.modelling.stability import label_by_fit, write_stability
from banksom.modelling.support import note_support


def write_features(run, features_of, ineligible=()):
    """`features_of(horizon)` is indexed by client id, with columns named without the horizon."""
    for horizon in run.settings.features.horizons:
        features = features_of(horizon).astype(float).copy().rename_axis("client_id")
        features.add_suffix(f"_L{horizon}M").reset_index().to_parquet(run.features(horizon))
    status = dict.fromkeys(features.index, "eligible") | dict.fromkeys(ineligible, "low_inflow")
    pd.DataFrame(status.items(), columns=["client_id", "status"]).to_parquet(run.clients)


def segment(run, evidence=True):
    """Every modelling stage but the gates, on a run that has its features. Gives the labels."""
    fits = plan(run)
    for fit in fits:
        training = clean_sample(run, fit)
        store_fit(run, fit, training, train_model(run, fit, training))
        label_by_fit(run, fit)
    write_stability(run, fits)
    if evidence:
        note_support(run, fits)
        note_fixed_k(run)
    write_labels(run, fits)
    return pd.read_parquet(run.folder / "labels.parquet").set_index("client_id")
